"""Reading the lengths in headers that FFmpeg ignores, which show that a file was cut short."""

import re
from pathlib import Path

_SIZE_FIELDS = {
    # The bytes before the field, the field itself, and its byte order.
    "wav": (re.compile(rb"^RIFF(.{4})", re.DOTALL), "little"),
    "w64": (re.compile(rb"^riff.{12}(.{8})", re.DOTALL), "little"),
    "caf": (re.compile(rb"^caff.*?data(\0\0.{6})", re.DOTALL), "big"),
    "asf": (re.compile(rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11.{32}(.{8})", re.DOTALL), "little"),
}
_MP3_LENGTH_FRAME = re.compile(rb"\xff[\xe0-\xff].{2,4}\0{7,34}(?:Xing|Info|VBRI)", re.DOTALL)
_HEAD_BYTES, _LONGEST_MP3_FRAME = 1 << 16, 3000


def stated_bytes(path: Path, format_name: str) -> int:
    """Return the size that the file's header gives it, or 0 if it gives none."""
    if format_name not in _SIZE_FIELDS:
        return 0
    pattern, order = _SIZE_FIELDS[format_name]
    with path.open("rb") as file:
        field = pattern.search(file.read(_HEAD_BYTES))
    size = int.from_bytes(field[1], "big" if order == "big" else "little") if field else 0
    # A recorder that cannot seek back leaves about 2 or 4 GB there.
    return 0 if any(abs(size - 2**bits) < 1 << 20 for bits in (31, 32)) else size


def mp3_states_length(path: Path, first_packet: int) -> bool:
    """True if a frame that gives the length precedes the packet at this byte."""
    with path.open("rb") as file:
        file.seek(start := max(first_packet - _LONGEST_MP3_FRAME, 0))
        return bool(_MP3_LENGTH_FRAME.search(file.read(first_packet - start)))
