"""Encodes short pieces, on demand, of a file that a browser cannot play."""

from collections import OrderedDict
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from vtgraph.errors import MediaError, NotFoundError
from vtgraph.exchange.targets import atomic_write
from vtgraph.media.clip import cut
from vtgraph.media.container import audio_stream, reading
from vtgraph.tree.nodes import Video

PIECE_SECONDS = 10
_SIDE, _KEPT = 960, 200
_SOUND_THAT_PLAYS = ("aac", "mp3", "opus", "vorbis", "flac", "pcm_s16le", "pcm_s24le")


def may_play_as_it_is(path: Path) -> bool:
    """True if a browser can play the file's sound, and the file starts at time zero.

    A browser reports a picture that it cannot show, but plays on in silence without the sound.
    Nor does it count time from the file's first frame, as the library does.
    """
    try:
        with reading(path) as container:
            sound = audio_stream(container)
            is_heard = not sound or sound.codec_context.codec.canonical_name in _SOUND_THAT_PLAYS
            return is_heard and abs(container.start_time or 0) < 250_000
    except MediaError:
        return False


class Previews:
    """A temporary folder that holds the pieces used most recently."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="vtgraph-", ignore_cleanup_errors=True)
        self._made: OrderedDict[Path, Lock] = OrderedDict()
        self._lock = Lock()

    def piece(self, video: Video, source: Path, number: int) -> Path:
        if (start := number * PIECE_SECONDS) >= video.duration:
            raise NotFoundError(f"{video.name} ends before that.")
        path = Path(self._folder.name) / f"{video.id}-{number}.mp4"
        with self._lock:
            making = self._made.setdefault(path, Lock())
            self._made.move_to_end(path)
            if len(self._made) > _KEPT:
                self._made.popitem(last=False)[0].unlink(missing_ok=True)
        with making:
            if not path.exists():
                with atomic_write(path) as part:
                    cut(source, start, min(start + PIECE_SECONDS, video.duration), part, _SIDE)
        return path

    def close(self) -> None:
        self._folder.cleanup()
