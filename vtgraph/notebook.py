"""Builds HTML for Jupyter. Pictures are embedded, so that a saved notebook keeps them."""

import base64
import io
from collections.abc import Iterable
from contextlib import suppress
from html import escape

from vtgraph.times import clock

_ROW = "display:flex;gap:.8em;align-items:flex-start;margin:.5em 0"


def page(parts: Iterable[str]) -> str:
    # The classes keep MathJax from reading dollar signs as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def paragraph(text: str) -> str:
    return f'<p style="white-space:pre-wrap;margin:.3em 0">{escape(text)}</p>'


def place(name: str, start: float, end: float) -> str:
    """Return a name and a time span as plain text, for a title."""
    return f"{name} {clock(start)}–{clock(round(end))}".strip()


def moment(title: str, remark: str, text: str, frame: str | None, side: int = 160) -> str:
    """Return a row with the frame's thumbnail beside a heading and the text."""
    heading = f'<b>{escape(title)}</b> <span style="opacity:.7">{escape(remark)}</span>'
    return f'<div style="{_ROW}">{_picture(frame, side)}<div>{heading}{paragraph(text)}</div></div>'


def folded(title: str, parts: Iterable[str], *, is_open: bool) -> str:
    inside = f'<div style="margin-left:1.2em">{"".join(parts)}</div>'
    return f"<details{' open' * is_open}><summary>{escape(title)}</summary>{inside}</details>"


def _picture(location: str | None, side: int) -> str:
    import fsspec
    from PIL import Image

    if location:
        files, path = fsspec.url_to_fs(location)
        with suppress(OSError):
            (image := Image.open(io.BytesIO(files.cat_file(path)))).thumbnail((side, side))
            image.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=75)
            source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
            return f'<img alt="" style="flex:none;margin:0;border-radius:4px" src="{source}">'
    return ""
