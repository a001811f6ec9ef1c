"""The channels of a search. To add one, write a `Channel` and list it here."""

from vtgraph.search.channels.base import Channel
from vtgraph.search.channels.graph import GraphChannel
from vtgraph.search.channels.keywords import KeywordChannel
from vtgraph.search.channels.motion import MotionChannel
from vtgraph.search.channels.vectors import CARDS, IMAGE, SOUND, SPEECH

CHANNELS: list[Channel] = [
    SPEECH,
    CARDS,
    IMAGE,
    KeywordChannel(),
    GraphChannel(),
    MotionChannel(),
    SOUND,
]


def channel_names() -> list[str]:
    return [channel.name for channel in CHANNELS]
