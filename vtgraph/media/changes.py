"""Finding the sampled frames that differ enough from the last one kept to be described.

Counting changed pixels does not work: a lecturer who leans changes far more of them than
a new line in a terminal. So a frame differs when it has one of these:

- new colours: what changed is not just the same colours in other places;
- new writing: strokes on a plain background, in the shape of a line of text;
- a new layout: most of the picture changed.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vtgraph.media.frames import Frame, Pixels
from vtgraph.tree.chapters import Sample
from vtgraph.tree.plan import Plan

ANALYSIS_SIDE = 960

# Differences in brightness, out of 255.
NOISE = 28
STROKE_CONTRAST = 45
BLANK_CONTRAST = 20

# A frame has new colours if they pass both numbers of a pair: a share of the picture, and a share
# of the pixels that changed. A small thing has to be wholly new; a large change need not be.
NEW_COLOURS = ((0.003, 0.8), (0.02, 0.62), (0.07, 0.5), (0.22, 0))
# Shares of the picture.
UNSEEN_COLOURS = 0.02
NEW_LAYOUT = 0.65
SMALL_CHANGE = 0.08
SAME_VIEW = 0.7
SCREEN_BACKGROUND = 0.45
NEW_WRITING = 0.0001
NEW_WRITING_IF_CAMERA_MOVED = 0.008
# The share of a still camera's strokes that stay where they were.
STEADY = 0.7

_STROKE = np.ones((9, 9), np.uint8)
_WORD_GAP = np.ones((2, 11), np.uint8)
_COLOUR_BINS = 12
_BIN_BLUR = np.eye(_COLOUR_BINS) / 2 + (np.eye(_COLOUR_BINS, k=1) + np.eye(_COLOUR_BINS, k=-1)) / 4
_BIN_BLUR[0, 0] = _BIN_BLUR[-1, -1] = 0.75


class _Picture:
    def __init__(self, frame: Frame, size: tuple[int, int]) -> None:
        self.time = frame.time
        pixels = cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA)
        small = (min(size[0], 160), min(size[1], 120))
        self.small = np.asarray(cv2.resize(pixels, small, interpolation=cv2.INTER_AREA), np.uint8)
        self.gray = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)

        # Opening wipes out thin light strokes, and closing thin dark ones, leaving the background.
        self.strokes = np.zeros(self.gray.shape, bool)
        for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
            background = cv2.morphologyEx(self.gray, operation, _STROKE)
            contrast = cv2.absdiff(self.gray, background)
            plain = cv2.morphologyEx(background, cv2.MORPH_GRADIENT, _STROKE) < contrast // 3
            self.strokes |= plain & (contrast > STROKE_CONTRAST)
        shades = np.bincount(self.gray[::4, ::4].ravel(), minlength=256)
        self.is_screen = np.convolve(shades, np.ones(3)).max() > SCREEN_BACKGROUND * shades.sum()


class _Difference(NamedTuple):
    """The shares of the picture that changed, and that changed to new colours."""

    changed: float
    new_colours: float


def is_blank(pixels: Pixels) -> bool:
    ranges = (cv2.minMaxLoc(channel) for channel in cv2.split(cv2.blur(pixels, (2, 2))))
    return all(most - least < BLANK_CONTRAST for least, most, *_ in ranges)


def analyse(frames: Iterable[Frame], plan: Plan) -> Iterator[Sample]:
    kept = previous = size = None
    has_cut = False
    for frame in frames:
        has_cut |= bool(frame.cuts)
        size = size or (frame.pixels.shape[1], frame.pixels.shape[0])  # it can change midway
        picture, blank = _Picture(frame, size), is_blank(frame.pixels)
        if plan.sensitivity is None:
            differs = True
        elif blank or (kept and picture.time - kept.time < plan.min_frame_gap):
            differs = False
        else:
            differs = not kept or has_cut or _differs(kept, picture, plan.sensitivity)
        step = _difference(previous or picture, picture)
        cut = min(1.0, max(step.changed - 0.3, 0) + step.new_colours)
        is_same_view = bool(kept and not has_cut and _is_same_view(kept, picture))
        colours = _colour_shares(picture)
        yield Sample(
            frame.time, blank, differs, cut, colours, frame.cuts, frame.since, is_same_view
        )
        kept, previous, has_cut = picture if differs else kept, picture, has_cut and not differs


def _is_same_view(before: _Picture, after: _Picture) -> bool:
    """True if most of the picture is unchanged, but for a camera's own change of exposure."""
    change = cv2.cvtColor(after.small, cv2.COLOR_RGB2GRAY).astype(np.int16)
    change = change - cv2.cvtColor(before.small, cv2.COLOR_RGB2GRAY)
    is_filmed = not (before.is_screen or after.is_screen)
    return is_filmed and bool((np.abs(change - np.median(change)) <= NOISE / 2).mean() > SAME_VIEW)


def _differs(kept: _Picture, picture: _Picture, sensitivity: float) -> bool:
    changed, colours = _difference(kept, picture)
    if changed * sensitivity > NEW_LAYOUT or any(
        colours * sensitivity > of_picture and colours > of_changed * changed
        for of_picture, of_changed in NEW_COLOURS
    ):
        return True
    if _unseen_colours(kept, picture) * sensitivity > UNSEEN_COLOURS:
        return True
    moved = cv2.absdiff(kept.gray, picture.gray) > STROKE_CONTRAST
    steady = (
        picture.is_screen
        or changed < SMALL_CHANGE
        or (kept.strokes & ~moved).sum() >= STEADY * kept.strokes.sum()
    )
    needed = NEW_WRITING if steady else NEW_WRITING_IF_CAMERA_MOVED
    return _writing((picture.strokes | kept.strokes) & moved) * sensitivity > needed


def _difference(before: _Picture, after: _Picture) -> _Difference:
    changed = cv2.absdiff(before.small, after.small).max(axis=2) > NOISE
    unmatched = _histogram(after.small[changed]) - _histogram(before.small[changed])
    return _Difference(float(changed.mean()), float(np.abs(unmatched).sum() / 2 / changed.size))


def _unseen_colours(before: _Picture, after: _Picture) -> float:
    """Return the share of the picture in colours that were nearly absent, such as a title's."""
    old, new = (_histogram(picture.small.reshape(-1, 3)) for picture in (before, after))
    return float(np.maximum(new - 5 * old, 0).sum() / new.sum())


def _histogram(colours: Pixels) -> NDArray[np.float64]:
    """Return a colour histogram, blurred so that a slightly different shade counts as similar."""
    shape = (_COLOUR_BINS,) * 3
    bins = np.ravel_multi_index(tuple((colours.T.astype(np.intp) * _COLOUR_BINS) >> 8), shape)
    counts = np.bincount(bins, minlength=_COLOUR_BINS**3).reshape(shape).astype(np.float64)
    for _ in shape:  # each round blurs the first axis and makes it the last
        counts = np.tensordot(counts, _BIN_BLUR, (0, 0))
    return counts


def _colour_shares(picture: _Picture) -> bytes:
    """Return the share of the picture, out of 255, in each of 64 ranges of colour."""
    counts = _histogram(picture.small[::2, ::2].reshape(-1, 3))
    coarse = counts.reshape((4, _COLOUR_BINS // 4) * 3).sum(axis=(1, 3, 5))
    return bytes(np.rint(coarse * 255 / coarse.sum()).astype(np.uint8).tobytes())


def _writing(strokes: NDArray[np.bool_]) -> float:
    """Return the share of the picture under strokes shaped like text, not a cursor or outline."""
    joined = cv2.morphologyEx(strokes.view(np.uint8), cv2.MORPH_CLOSE, _WORD_GAP)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    labels = np.asarray(labels, np.int32)
    width, height, area = boxes[:, 2], boxes[:, 3], boxes[:, 4]
    ink = np.bincount(labels[strokes], minlength=count)
    stroke_starts = np.bincount(labels[:, 1:][strokes[:, 1:] > strokes[:, :-1]], minlength=count)
    is_line = (height >= 4) & (width >= 2 * height) & (area * 2.5 >= width * height)
    is_text = is_line & (stroke_starts >= 3 * height)
    return float(ink[1:][is_text[1:]].sum() / strokes.size)
