"""Frame JPEGs, the only data outside Neo4j. They can be made again from the video."""

import io
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from vtgraph.errors import UsageError
from vtgraph.store.private import private_folder
from vtgraph.tree.ids import milliseconds

MAX_SIDE = 1920


def frame_key(video_id: str, timestamp: float) -> str:
    return f"{video_id}/{milliseconds(timestamp)}.jpg"


class FrameStore:
    def __init__(self, library: Path, url: str | None) -> None:
        self._root = (url or str(private_folder(library / "frames"))).rstrip("/")
        self._is_url = url is not None

    @cached_property
    def _files(self) -> Any:
        import fsspec

        try:
            files = fsspec.url_to_fs(self._root)[0] if self._is_url else fsspec.filesystem("file")
        except (ImportError, ValueError) as error:
            raise UsageError(f"Setting frames_url: {error}.") from None
        return files

    def location(self, key: str) -> str:
        return f"{self._root}/{key}"

    def keys(self, video_id: str) -> set[str]:
        paths = self._files.find(self.location(video_id))
        return {f"{video_id}/{path.rpartition('/')[2]}" for path in paths}

    def write(self, key: str, image: Image.Image) -> None:
        jpeg = io.BytesIO()
        image.save(jpeg, "JPEG", quality=88)
        self._files.makedirs(self.location(key.partition("/")[0]), exist_ok=True)
        self._files.pipe_file(self.location(key + ".part"), jpeg.getvalue())
        self._files.mv(self.location(key + ".part"), self.location(key))

    def read(self, key: str) -> Image.Image:
        return Image.open(io.BytesIO(self._files.cat_file(self.location(key)))).convert("RGB")

    def keep_only(self, video_id: str, keys: set[str]) -> None:
        for key in self.keys(video_id) - keys:
            self._files.rm_file(self.location(key))
        if not keys:
            with suppress(OSError):
                self._files.rmdir(self.location(video_id))
