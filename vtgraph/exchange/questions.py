"""Benchmarks' question files: TRM4, Video-MME, LVBench, LongVideoBench and LongerVideos."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from vtgraph.answer.question import Question
from vtgraph.errors import UsageError
from vtgraph.exchange.records import Record, read_records
from vtgraph.tree.cards import Frozen

_SUFFIXES = (".json", ".jsonl", ".parquet")
_VIDEO_KEYS = ("videoID", "key", "video_path", "video", "video_id")
_YOUTUBE_ID = re.compile(r"(?:[?&]v=|youtu\.be/)([\w-]{11})")


class BenchmarkQuestion(Frozen):
    """One question of a benchmark."""

    id: str
    videos: tuple[str, ...]
    """Names by which its video, or the videos of its collection, may be known."""
    is_collection: bool
    question: str
    options: tuple[str, ...]
    key: str | None
    """The right letter, where the set gives it."""
    task_types: tuple[str, ...]


class _Fields(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str | None = Field(None, validation_alias=AliasChoices("question_id", "uid", "id"))
    question: str
    options: list[str] | None = Field(None, validation_alias=AliasChoices("options", "candidates"))
    answer: str | None = None
    correct_choice: int | None = None
    task_type: str | list[str] | None = Field(
        None,
        validation_alias=AliasChoices("task_type", "question_type", "question_category", "type"),
    )


def read_questions(path: Path) -> list[BenchmarkQuestion]:
    """Return the questions in a file, or in all the question files in and below a folder."""
    files = [path]
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES)
        files = sorted(f for f in found if f.name[0] != "." and ".answers" not in f.suffixes)
    if not (items := [item for f in files for item in items_in(read_records(f), f.stem)]):
        raise UsageError(f"{path.name} holds no questions.")
    return items


def items_in(records: Iterable[Record], stem: str) -> list[BenchmarkQuestion]:
    """Return the records' questions. One that names no video is about the video `stem`."""
    return [item for record in records for item in _items(record, {}, stem)]


def _items(record: Record, group: dict[str, Any], stem: str) -> Iterator[BenchmarkQuestion]:
    """Yield the questions of a record: a question, a video, or LongerVideos' collections."""
    if not isinstance(fields := record.fields, dict):
        raise UsageError(f"{record.place}: it is not a question or a group of questions.")
    if "question" in fields:
        yield _item(record, group | fields, stem)
    elif isinstance(inner := fields.get("questions", fields.get("qa")), list):
        shared = {name: value for name, value in fields.items() if name != "id"}
        for each in inner:
            yield from _items(Record(each, record.place), group | shared, stem)
    elif fields and not group and all(isinstance(value, list) for value in fields.values()):
        for name, members in fields.items():
            for each in members:
                yield from _items(Record(each, record.place), {"collection": name}, stem)
    else:
        raise UsageError(f"{record.place}: it has no `question`, and no `questions`.")


def _item(record: Record, fields: dict[str, Any], stem: str) -> BenchmarkQuestion:
    try:
        read = _Fields.model_validate(fields)
        question = Question.parse(read.question, read.options or ())
    except ValidationError as error:
        raise UsageError(record.mistake(error)) from None
    except UsageError as error:
        raise UsageError(f"{record.place}: {error}") from None
    videos = [str(fields[name]).strip() for name in _VIDEO_KEYS if fields.get(name) is not None]
    videos += _YOUTUBE_ID.findall(f"{fields.get('url')} {fields.get('video_url')}")
    is_collection = "collection" in fields
    kinds = [read.task_type] if isinstance(read.task_type, str) else read.task_type or []
    number = read.id or read.question
    return BenchmarkQuestion(
        id=f"{fields['collection']}-{number}" if is_collection else number,
        videos=tuple(videos if videos or is_collection else [stem]),
        is_collection=is_collection,
        question=question.text,
        options=question.options,
        key=_key(record, read, question),
        task_types=tuple(kinds),
    )


def _key(record: Record, read: _Fields, question: Question) -> str | None:
    if not question.options or (not read.answer and read.correct_choice in (None, -1)):
        return None
    given = read.answer or dict(enumerate(ascii_uppercase)).get(read.correct_choice or 0, "")
    by_text = {text: letter for letter, text in question.lettered.items()}
    if (letter := given.strip("().").upper()) in question.lettered:
        return letter
    if given in by_text:
        return by_text[given]
    raise UsageError(f"{record.place}: the answer to {question.text!r} is none of its options.")
