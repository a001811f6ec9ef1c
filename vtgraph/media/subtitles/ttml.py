"""TTML, and DFXP, its older name. ttconv reads the timing, in clock times, frames or ticks."""

import html
import logging
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from vtgraph.media.subtitles.blocks import Block, Blocks

_ROOT = re.compile(r"(?i)<(?:\w{1,20}:)?tt[\s>]")
_NAMESPACE = "http://www.w3.org/ns/ttml"
_DRAFT_NAMESPACE = re.compile(r"http://www\.w3\.org/2006/\d\d/ttaf1")
_UNTIMED_SECONDS = 5

logging.getLogger("ttconv").setLevel(logging.CRITICAL)  # it reports every style that it skips


def read(text: str) -> Blocks | None:
    if not (text := text.lstrip()).startswith("<") or not (root := _ROOT.search(text)):
        return None
    from ttconv.imsc.reader import to_model

    # Starting at the root also drops any entities that the file defines, which could be endless.
    text = _DRAFT_NAMESPACE.sub(_NAMESPACE, text[root.start() :])
    text = re.sub(r"&(?!(?:amp|lt|gt|quot|apos|#\w{1,9});)", "&amp;", text)
    try:
        document = to_model(ElementTree.ElementTree(_normal(ElementTree.fromstring(text))))
        return Blocks(
            list(_blocks(body, 0, None)) if document and (body := document.get_body()) else []
        )
    except ElementTree.ParseError as error:
        raise ValueError(f"its XML is damaged ({error})") from None
    except ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError:
        raise ValueError("its TTML is damaged") from None


def _normal(root: ElementTree.Element) -> ElementTree.Element:
    """Return the tree in TTML's namespace and in lower case, with points in its times."""
    for element in root.iter():
        space, _, name = element.tag.rpartition("}")
        element.tag = f"{space or '{' + _NAMESPACE}}}{name.lower()}"
        for key in [key for key in element.attrib if key.lower() in ("begin", "end", "dur")]:
            element.set(key.lower(), element.attrib.pop(key).strip().replace(",", "."))
    return root


def _blocks(element: Any, offset: float, latest: float | None) -> Iterator[Block]:
    """Yield the paragraphs at or below an element, whose times count from its parent's start."""
    from ttconv.model import P

    start = offset + float(element.get_begin() or 0)
    end = latest if element.get_end() is None else offset + float(element.get_end())
    is_timed = element.get_begin() is not None or element.get_end() is not None
    spans = [each for each in element if each.get_begin() is not None]
    if not isinstance(element, P):
        for child in element:
            yield from _blocks(child, start, end)
    elif spans and element.get_begin() is None:
        for span in spans:
            last = start + float(span.get_end()) if span.get_end() else end
            yield _block(span, start + float(span.get_begin()), last)
    elif is_timed or start or end:
        yield _block(element, start, end)


def _block(element: Any, start: float, end: float | None) -> Block:
    end = start + _UNTIMED_SECONDS if end is None else end
    return Block(round(start, 3), round(end, 3), _text(element).split("\0"))


def _text(element: Any) -> str:
    from ttconv.model import Br, Rp, Rt, Rtc, Text

    if isinstance(element, Text):
        return str(element.get_text()).replace("<", html.escape("<"))
    if isinstance(element, Br):
        return "\0"
    return "" if isinstance(element, Rp | Rt | Rtc) else "".join(map(_text, element))
