"""Hits as Final Cut Pro 7 XML, which Premiere and Resolve import."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vtgraph.exchange.edit_lists.timeline import Item, lay_out, one_line
from vtgraph.media.timecodes import Clock
from vtgraph.search.hits import Hit
from vtgraph.store.graph import Graph


def write(graph: Graph, hits: Sequence[Hit]) -> str:
    clock, size, items = lay_out(graph, hits)
    root = Element("xmeml", version="4")
    sequence = _add(root, "sequence", name="vtgraph", duration=sum(x.length for x in items))
    _add_rate(sequence, clock)
    _add_timecode(sequence, clock, 0)
    media, files = _add(sequence, "media"), dict[Path, str]()
    _add_picture_size(_add(video := _add(media, "video"), "format"), clock, size)
    tracks = {"video": _add(video, "track"), "audio": _add(_add(media, "audio"), "track")}
    for number, item in enumerate(items, start=1):
        has = {"video": item.footage.size, "audio": item.footage.channels}
        ids = {kind: f"{kind}-{number}" for kind in has if has[kind]}
        for kind, id_ in ids.items():
            clip = _add_clip(tracks[kind], item, clock, files)
            clip.set("id", id_)
            _add(clip, "sourcetrack", mediatype=kind, trackindex=1)
            for linked_kind, linked in ids.items() if len(ids) > 1 else ():
                _add(clip, "link", linkclipref=linked, mediatype=linked_kind)
    indent(root)
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n{tostring(root, "unicode")}\n'
    )


def _add_clip(track: Element, item: Item, clock: Clock, files: dict[Path, str]) -> Element:
    name, footage = one_line(item.path.name), item.footage
    times = {"start": item.place, "end": item.place + item.length}
    times |= {"in": item.first, "out": item.first + item.length}
    clip = _add(track, "clipitem", name=name, duration=clock.frames(item.seconds), **times)
    _add_rate(clip, clock)
    _add(clip, "comments", mastercomment1=item.remark)
    if item.path in files:  # a file is described once
        SubElement(clip, "file", id=files[item.path])
        return clip
    url = item.path.as_uri().replace("file:///", "file://localhost/")
    file = _add(clip, "file", name=name, pathurl=url, duration=footage.clock.frames(item.seconds))
    file.set("id", files.setdefault(item.path, f"file-{len(files) + 1}"))
    _add_rate(file, footage.clock)
    _add_timecode(file, footage.clock, footage.first_frame)
    media = _add(file, "media")
    if footage.size:
        _add_picture_size(_add(media, "video"), footage.clock, footage.size)
    if footage.channels:
        _add(media, "audio", channelcount=footage.channels)
    return clip


def _add_picture_size(parent: Element, clock: Clock, size: tuple[int, int]) -> None:
    _add_rate(_add(parent, "samplecharacteristics", width=size[0], height=size[1]), clock)


def _add_timecode(parent: Element, clock: Clock, frame: int) -> None:
    form = "DF" if clock.drops else "NDF"
    timecode = _add(
        parent, "timecode", string=clock.timecode(frame), frame=frame, displayformat=form
    )
    _add_rate(timecode, clock)


def _add_rate(parent: Element, clock: Clock) -> None:
    _add(parent, "rate", timebase=clock.base, ntsc=str(clock.rate != clock.base).upper())


def _add(parent: Element, tag: str, /, **fields: object) -> Element:
    element = SubElement(parent, tag)
    for name, value in fields.items():
        SubElement(element, name).text = str(value)
    return element
