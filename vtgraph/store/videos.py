"""Finding and listing the library's videos."""

import difflib
import hashlib
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.store.graph import Graph, Query, Row
from vtgraph.store.records import VideoRecord
from vtgraph.tree.nodes import Video
from vtgraph.tree.usage import Usage

_JSON_PROPERTIES = (
    "plan",
    "subtitle_inputs",
    "recogniser_inputs",
    "voice_inputs",
    "draft_inputs",
    "metadata_inputs",
)


def list_videos(graph: Graph, ids: Sequence[str] | None) -> list[Video]:
    """Return the videos with these ids, or all, as users see them."""
    return list(map(Video.model_validate, _video_rows(graph, ids)))


def video_records(graph: Graph, ids: Sequence[str] | None) -> list[VideoRecord]:
    """Return the videos with these ids, or all, as the stages see them."""
    return list(map(VideoRecord.model_validate, _video_rows(graph, ids)))


def _video_rows(graph: Graph, ids: Sequence[str] | None) -> Iterator[Row]:
    for row in (row["video"] for row in graph.run("videos.list", ids=ids)):
        row.update({name: json.loads(row.get(name) or "null") for name in _JSON_PROPERTIES})
        row["usage"] = {name: row.get(f"usage_{name}", 0) for name in Usage.model_fields}
        row["recorded"] = row["recorded"].to_native() if "recorded" in row else None
        yield row


def set_video(properties: Row) -> Query:
    """Return the step that sets a Video's properties. Maps, which Neo4j lacks, become JSON."""
    stored = {
        name: json.dumps(value, sort_keys=True) if isinstance(value, dict) else value
        for name, value in properties.items()
    }
    return "build.set_video", {"properties": stored}


def find_video(graph: Graph, reference: str | os.PathLike[str]) -> str:
    """Return the id of the one video with this id, file name or path."""
    text = os.fspath(reference).encode(errors="replace").decode()
    is_path = Path(text).name != text
    path = os.path.abspath(os.path.expanduser(text)) if is_path else None  # noqa: PTH100, PTH111
    found = graph.run("videos.find", text=canonical(text), path=path)
    found = [row for row in found if not row["replaced_by"]] or found
    if len(found) > 1:
        choices = "".join(f"\n  {row['id']}  {row['path'] or '(no file)'}" for row in found)
        raise AmbiguousNameError(
            f"{len(found)} videos are named {text}. Give an id or a path instead:{choices}"
        )
    if not found:
        close = difflib.get_close_matches(text, [row["name"] for row in graph.run("videos.names")])
        hint = f"Did you mean {close[0]}?" if close else "`vtgraph list` shows what it holds."
        raise NotFoundError(f"The library has no video {text}. {hint}")
    return str(found[0]["id"])


def other_names(name: str) -> set[str]:
    """Return the names that a file may go by: "talk" for talk.en.srt, "id" for "Title [id].mp4"."""
    stem = PurePath(name).stem
    return {name, stem, stem.partition(".")[0], stem.rpartition("[")[2].removesuffix("]")}


def file_stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def folder_id(folder: Path) -> str:
    """Return what tells a folder from the empty one that is left when its disk is unmounted."""
    status = folder.stat()
    return f"{status.st_dev}:{status.st_ino}"


def intact_files(graph: Graph, video_id: str) -> Iterator[Path]:
    """Yield the files that still hold the video, even if only their dates have changed."""
    for file in graph.run("videos.files_of", video_id=video_id):
        with suppress(OSError):
            size, modified_ns = file_stamp(path := Path(file["path"]))
            if size == file["size"] and (
                modified_ns == file["modified_ns"]
                or _sha256(path, modified_ns).startswith(file["content_id"])
            ):
                yield path


def intact_file(graph: Graph, video_id: str) -> Path | None:
    return next(intact_files(graph, video_id), None)


@lru_cache(1000)
def _sha256(path: Path, _modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def filter_videos(
    graph: Graph,
    tags: str | Iterable[str],
    recorded_from: date | str | None,
    recorded_to: date | str | None,
    *,
    with_replaced: bool = False,
) -> list[str] | None:
    """Return the ids of the videos that pass, or None if there is nothing to filter by."""
    criteria = {
        "tags": as_tags(tags),
        "recorded_from": as_date(recorded_from),
        "recorded_to": as_date(recorded_to),
    }
    if not any(criteria.values()):
        return None
    return [
        row["id"] for row in graph.run("videos.filter", with_replaced=with_replaced, **criteria)
    ]


def canonical(name: str) -> str:
    """Return a name in NFC, since macOS stores é as two characters and keyboards type one."""
    return unicodedata.normalize("NFC", name)


def as_tags(tags: str | Iterable[str]) -> list[str]:
    given = [tags] if isinstance(tags, str) else tags
    return sorted({canonical(tag).strip().lower() for tag in given} - {""})


def as_date(value: Any) -> date | None:
    if value is None:
        return None
    if isinstance(value, date):
        return date(value.year, value.month, value.day)  # a datetime is a date too
    try:
        return date.fromisoformat(value)
    except TypeError, ValueError:
        raise UsageError(f"{value!r} is not a date like 2026-03-31.") from None
