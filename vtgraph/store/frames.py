"""Frame JPEGs, the only data outside Neo4j. They can be made again from the video."""

import errno
import io
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from vtgraph.errors import StoreError, UsageError
from vtgraph.settings import Settings
from vtgraph.store.graph import Graph
from vtgraph.store.private import private_folder

MAX_SIDE = 1920
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def frame_key(frame_id: str) -> str:
    """Return a frame's key in the store: its video's id, then its timestamp in milliseconds."""
    return frame_id.replace("_L3_", "/") + ".jpg"


def as_jpeg(picture: Image.Image | bytes) -> bytes:
    """Return a picture as JPEG. Raise OSError for bytes that are not a whole picture."""
    if isinstance(picture, bytes):
        if picture.startswith(_JPEG_START) and picture.endswith(_JPEG_END):
            return picture
        try:
            picture = Image.open(io.BytesIO(picture)).convert("RGB")
        except (ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise OSError(str(error)) from None
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=88)
    return jpeg.getvalue()


class FrameStore:
    """A folder of JPEGs, or any address that fsspec takes.

    Libraries may share one. Each then has an `owner` id, and leaves an empty file under
    `.owners/` for each of its videos. Frames that another owner has are never deleted.
    """

    def __init__(self, root: str, owner: str | None = None) -> None:
        self.owner = owner
        self._is_url = "://" in root
        self.root = root.rstrip("/") if self._is_url else str(Path(root).expanduser().absolute())

    @cached_property
    def _files(self) -> Any:
        import fsspec

        try:
            return fsspec.url_to_fs(self.root)[0] if self._is_url else fsspec.filesystem("file")
        except (ImportError, ValueError) as error:
            raise UsageError(f"Setting frames_url: {error}.") from None

    def location(self, key: str) -> str:
        if ".." in key:  # keys come from the graph, which a backup or any Cypher can have written
            raise StoreError(f"The library names a frame outside its store: {key!r}.")
        return f"{self.root}/{key}"

    def keys(self, video_id: str) -> set[str]:
        """Return the keys of the video's stored frames."""
        return {f"{video_id}/{name}" for name in self._names(video_id)}

    def _names(self, folder: str) -> set[str]:
        try:
            paths = self._files.ls(self.location(folder), detail=False, refresh=True)
        except FileNotFoundError:
            return set()
        return {path.rpartition("/")[2] for path in paths}

    def whole(self, video_id: str, keys: Iterable[str]) -> set[str]:
        """Return the keys whose files exist and are complete. An object store's always are."""
        if self._is_url:
            return self.keys(video_id).intersection(keys)
        return set(filter(self._has_end_marker, keys))

    def _has_end_marker(self, key: str) -> bool:
        with suppress(OSError), self._open(key, "rb") as file:
            file.seek(-len(_JPEG_END), io.SEEK_END)
            return bool(file.read(len(_JPEG_END)) == _JPEG_END)
        return False

    def _open(self, key: str, mode: str) -> Any:
        # For a small local file, fsspec takes three times as long.
        path = self.location(key)
        return self._files.open(path, mode) if self._is_url else io.FileIO(path, mode)

    def write(self, key: str, image: Image.Image) -> None:
        self.write_all([(key + ".part", as_jpeg(image))])
        self._files.mv(self.location(key + ".part"), self.location(key))

    def write_all(self, jpegs: Iterable[tuple[str, bytes]]) -> int:
        """Write JPEGs and return how many. A crash can cut one short, which `whole` detects."""
        made, count = set(), 0
        for key, jpeg in jpegs:
            if (folder := key.partition("/")[0]) not in made:
                self._files.makedirs(self.location(folder), exist_ok=True)
                made.add(folder)
            with self._open(key, "wb") as file:
                if file.write(jpeg) != len(jpeg):  # an unbuffered write stops where the disk does
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.location(key))
            count += 1
        return count

    def jpeg(self, key: str) -> bytes:
        with self._open(key, "rb") as file:
            return bytes(file.read())

    def read(self, key: str, side: int | None = None) -> Image.Image:
        image = Image.open(io.BytesIO(self.jpeg(key)))
        if side:
            image.thumbnail((side, side))
        return image.convert("RGB")

    def mark(self, key: str) -> None:
        """Write an empty file, which other machines and libraries with this store can see."""
        self._files.makedirs(self.location(key).rpartition("/")[0], exist_ok=True)
        self._files.pipe_file(self.location(key), b"")

    def has(self, key: str) -> bool:
        return bool(self._files.exists(self.location(key)))

    def discard(self, keys: Iterable[str]) -> None:
        for key in keys:
            with suppress(FileNotFoundError):
                self._files.rm_file(self.location(key))

    def claim(self, video_id: str) -> None:
        """Record that this library has the video."""
        if self.owner:
            self.mark(f".owners/{video_id}/{self.owner}")

    def keep_only(self, video_id: str, keys: set[str]) -> None:
        """Delete the video's other frames, unless another library has the video too."""
        if self._names(f".owners/{video_id}") <= {self.owner}:
            self.discard(self.keys(video_id) - keys)

    def release(self, video_id: str) -> None:
        """Give up a video, and delete its frames if no other library has it."""
        self.keep_only(video_id, set())
        self.discard([f".owners/{video_id}/{self.owner}"])
        for folder in (video_id, f".owners/{video_id}"):
            with suppress(OSError):  # it is not empty
                self._files.rmdir(self.location(folder))


def open_frames(graph: Graph, library: Path, settings: Settings) -> FrameStore:
    """Return the library's frame store. If it may be shared, first record the videos in it."""
    root = settings.frames_url or str(private_folder(library / "frames"))
    if not settings.frames_url and not (library / "frames" / ".owners").exists():
        return FrameStore(root)
    # A copy of a library's folder is another library, and a moved one is the same.
    place = None if settings.neo4j_uri else str(library)
    (known,) = graph.run("videos.frames_owner", new_id=secrets.token_hex(8), place=place)
    if place != known["place"]:
        is_copy = known["place"] and Path(known["place"]).exists()
        known |= {"place": place, "id": secrets.token_hex(8) if is_copy else known["id"]}
        graph.run("videos.set_frames_owner", **known)
    frames = FrameStore(root, known["id"])
    if not frames.has(finished := f".owners/{frames.owner}"):
        for video in graph.run("repair.videos", ids=None):
            frames.claim(video["id"])
        frames.mark(finished)
    return frames
