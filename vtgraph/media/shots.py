"""What happens between two samples: cuts, to the frame, and things too brief for either to show.

It looks only where the two differ much, or where the packets between them jump in size.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from vtgraph.media.container import HAS_NO_PRESENTATION_TIMES, picture_stream, reading
from vtgraph.media.frames import Frame, Pixels, Sampling
from vtgraph.media.pixels import Converter
from vtgraph.media.spans import Decoded, SpanReader, packet_jumps

_THUMBNAIL = (96, 54)
_NOISE = 24
"""Out of 255. A pixel of a thumbnail that differs by more has changed."""
_WORTH_A_LOOK = 0.2
"""The share of changed pixels between two samples from which there may be a cut between them."""
_CUT_SHARE, _CUT_DIFFERENCE, _CUT_RATIO = 0.25, 14, 3
"""At a cut, this share of the pixels changes, by this much on average, and that is this many times
as much as in the frames around it."""
_SHORTEST_SHOT, _SHORTEST_CALM = 0.3, 0.5
_MOVED, _CALM_SHARE = 0.001, 0.25
"""A frame is calm if fewer of its pixels change than the first, or than this share of the most that
change in any frame of the span."""
_OWN, _OWN_PART = 0.002, 0.42
"""A brief picture must differ from both samples in this share of its pixels, and in this part of
those in which it differs from either. A step on the way from one to the other does not."""
_HELD_AN_INTERVAL = 10


def with_shots(
    path: Path, samples: Iterable[Frame], sampling: Sampling, *, adds_frames: bool
) -> Iterator[Frame]:
    """Yield the samples, each with the cuts before it, and between them the brief frames."""
    with reading(path) as container:
        stream = picture_stream(container)
        convert = stream and Converter(stream, sampling)
        has_times = container.format.name not in HAS_NO_PRESENTATION_TIMES
    if not (convert and has_times):
        yield from samples
        return
    jumps, before, last_cut, had_brief = packet_jumps(path), None, -np.inf, False
    with closing(SpanReader(path)) as reader:
        for sample in chain(samples, [None]):  # None stands for the end
            end, small = (sample.time, _thumbnail(sample.pixels)) if sample else (np.inf, None)
            if before and (
                small is None
                or had_brief
                or _changed(before[1], small).mean() > _WORTH_A_LOOK
                or bisect_right(jumps, before[0]) < bisect_right(jumps, end)
            ):
                frames = reader.frames(before[0], end)
                span = _Span(frames, (before[0], end), sampling.interval, last_cut)
                previous, last_cut = before[0], max(span.cuts, default=last_cut)
                for time in span.brief_times(is_last=not sample) if adds_frames else ():
                    brief = Frame(time, convert(span.held[time].frame))
                    yield span.placed(brief, previous)
                    previous = brief.time
                had_brief = previous > before[0]
                sample = sample and span.placed(sample, previous)
            if sample and small is not None:
                yield sample
                before = end, small


class _Span:
    """The frames from one sample to the next, as thumbnails. A few are also held whole."""

    def __init__(
        self, frames: Iterable[Decoded], ends: tuple[float, float], interval: float, last_cut: float
    ) -> None:
        self.times: list[float] = []
        self.held: dict[float, Decoded] = {}
        self._small: list[Pixels] = []
        scaler, held_at = VideoReformatter(), -np.inf
        size = 4 * _THUMBNAIL[0], 4 * _THUMBNAIL[1]
        for each in frames:
            # Averaging all of a large frame's pixels would take longer than decoding it.
            picked = scaler.reformat(each.frame, *size, "rgb24", interpolation="POINT", threads=1)
            self._small.append(_thumbnail(np.asarray(picked.to_ndarray(), np.uint8)))
            self.times.append(each.time)
            is_due = each.time - max(held_at, ends[0]) >= interval / _HELD_AN_INTERVAL
            if each.is_reference and is_due:
                self.held[each.time], held_at = each, each.time
        self._steps = [0.0, *(float(cv2.absdiff(a, b).mean()) for a, b in pairwise(self._small))]
        found = list(self._find_cuts(last_cut))
        # The frames beyond the two samples have served.
        own = slice(bisect_left(self.times, ends[0]), bisect_right(self.times, ends[1]))
        self.times, self._small, self._steps = self.times[own], self._small[own], self._steps[own]
        self._cut_places = [place - own.start for place in found if own.start < place < own.stop]
        self.cuts = [self.times[place] for place in self._cut_places]
        """The time of the first frame of each new shot."""

    def placed(self, frame: Frame, previous: float) -> Frame:
        """Return the frame with its cuts since the `previous` one, and when it appeared."""
        own = tuple(time for time in self.cuts if previous < time <= frame.time)
        timed = zip(self._steps, self.times, strict=True)
        steps = [(step, time) for step, time in timed if previous < time <= frame.time]
        largest, time = max(steps, default=(0, None))
        is_sudden = largest > sum(step for step, _ in steps) / 2
        return frame._replace(cuts=own, since=own[-1] if own else time if is_sudden else None)

    def brief_times(self, *, is_last: bool) -> list[float]:
        """Return a held frame of each shot and each calm picture that neither sample shows."""
        places, count = list[int](), len(self.times)
        calm = self._calm_runs()
        shots = pairwise([*self._cut_places, count])
        restless = [(a, b) for a, b in shots if not any(a <= first < b for first, _ in calm)]
        for first, end in sorted([*calm, *restless]):
            inside = [place for place in range(first, end) if self.times[place] in self.held]
            if inside and first > 0 and (is_last or end < count):
                place, known = inside[len(inside) // 2], [0, *[-1] * (not is_last), *places]
                changes = [_changed(self._small[place], self._small[other]) for other in known]
                own, any_ = np.logical_and.reduce(changes), np.logical_or.reduce(changes)
                places += [place] * bool(own.mean() > max(_OWN, _OWN_PART * any_.mean()))
        return [self.times[place] for place in places]

    def _find_cuts(self, last_cut: float) -> Iterator[int]:
        for place, step in enumerate(self._steps):
            if step < _CUT_DIFFERENCE or self.times[place] - last_cut < _SHORTEST_SHOT:
                continue
            around = self._steps[max(place - 2, 1) : place] + self._steps[place + 1 : place + 3]
            # After a flash, the picture is soon as it was.
            soon = self._small[max(place - 3, 0) : place], self._small[place : place + 3]
            share = min(_changed(a, b).mean() for a in soon[0] for b in soon[1])
            if share > _CUT_SHARE and step > _CUT_RATIO * np.mean(around or [0]):
                last_cut = self.times[place]
                yield place

    def _calm_runs(self) -> list[tuple[int, int]]:
        """Return the runs of frames between the sudden changes, as first place and end."""
        moved = [_changed(a, b).mean() for a, b in pairwise(self._small)]
        limit = max(_MOVED, _CALM_SHARE * max(moved, default=0))
        starts = [0, *(place for place, share in enumerate(moved, start=1) if share > limit)]
        runs, last = pairwise([*starts, len(self.times)]) if self.times else (), len(self.times) - 1
        return [
            (a, b) for a, b in runs if self.times[min(b, last)] - self.times[a] >= _SHORTEST_CALM
        ]


def _thumbnail(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA), np.uint8)


def _changed(before: Pixels, after: Pixels) -> Pixels:
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    return np.asarray(cv2.max(cv2.max(red, green), blue) > _NOISE, np.uint8)
