"""Ids are a video, a level and milliseconds, so the same content always gets the same id."""

import hashlib
import re

VIDEO_ID_LENGTH = 16
_NODE_ID = re.compile(rf"([0-9a-f]{{{VIDEO_ID_LENGTH}}})_(?:L[123]|P|N)(?:_\d{{1,12}}){{1,3}}")


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def node_id(video_id: str, kind: str, *times: float) -> str:
    """`kind` is L1, L2, L3, P (a passage) or N (a Note). An L3 has one time, the others two."""
    return "_".join([video_id, kind, *(str(milliseconds(time)) for time in times)])


def note_id(video_id: str, start: float, end: float, about: str) -> str:
    """A Note about the same thing in the same span has the same id, and so replaces the first."""
    digest = int.from_bytes(hashlib.sha256(about.encode(errors="replace")).digest()[:4])
    return f"{node_id(video_id, 'N', start, end)}_{digest}"


def kind_of(node_id: str) -> str:
    return node_id.split("_")[1]


def place_of(node_id: str) -> tuple[str, float, float]:
    """Its video and its span. A frame's is only its timestamp."""
    video_id, _, *times = node_id.split("_")
    return video_id, int(times[0]) / 1000, int(times[:2][-1]) / 1000


def event_and_key(mention_id: str) -> tuple[str, str]:
    """A mention's id is its event's, then its name in normal form, which has no underscore."""
    event_id, _, key = mention_id.rpartition("_")
    return event_id, key


def is_node_id(text: str) -> bool:
    return _NODE_ID.fullmatch(text) is not None
