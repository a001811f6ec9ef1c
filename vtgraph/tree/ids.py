"""Ids are a video, a level and milliseconds, so the same content always gets the same id."""

import hashlib
import re

VIDEO_ID_LENGTH = 16
_NODE_ID = re.compile(rf"([0-9a-f]{{{VIDEO_ID_LENGTH}}})_(?:L[123]|P|N)(?:_\d{{1,12}}){{1,3}}")


def node_id(video_id: str, kind: str, *times: float) -> str:
    """Return the id of an L1, L2, L3, P (passage) or N (Note). An L3 has one time, others two."""
    return "_".join([video_id, kind, *(str(round(time * 1000)) for time in times)])


def note_id(video_id: str, start: float, end: float, about: str) -> str:
    """Return a Note's id. A Note about the same thing in the same span replaces the first."""
    digest = int.from_bytes(hashlib.sha256(about.encode(errors="replace")).digest()[:4])
    return f"{node_id(video_id, 'N', start, end)}_{digest}"


def kind_of(node_id: str) -> str:
    return node_id.split("_")[1]


def place_of(node_id: str) -> tuple[str, float, float]:
    """Return the video id, start and end in a node's id. For a frame, both are its timestamp."""
    video_id, _, *times = node_id.split("_")
    return video_id, int(times[0]) / 1000, int(times[:2][-1]) / 1000


def event_and_key(mention_id: str) -> tuple[str, str]:
    """Split a mention's id into its event's id and its name's key, which has no underscore."""
    event_id, _, key = mention_id.rpartition("_")
    return event_id, key


def is_node_id(text: str) -> bool:
    return _NODE_ID.fullmatch(text) is not None
