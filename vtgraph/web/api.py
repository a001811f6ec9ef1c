"""The routes of the JSON API, which /api/openapi.json describes."""

import mimetypes
from collections.abc import AsyncIterable
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Header, Query, Request
from fastapi import Path as InPath
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel

from vtgraph.errors import NotFoundError
from vtgraph.library import Library
from vtgraph.search.hits import Hit
from vtgraph.search.words import marked
from vtgraph.tree.entities import Entity, EntityDetail
from vtgraph.tree.nodes import Node, Note, OutlineEntry, Passage, Video
from vtgraph.tree.speakers import Speaker
from vtgraph.tree.speech import Cue
from vtgraph.web.asking import AskEvent, AskRequest, answer_events
from vtgraph.web.indexer import Addition, Indexer
from vtgraph.web.previews import PIECE_SECONDS, Previews, may_play_as_it_is

VideoId = Annotated[str, InPath(pattern="^[0-9a-f]{16}$")]
Lot = Annotated[str, InPath(pattern="^[0-9a-f]{8,32}$", description="Chosen by the client.")]


class LibraryContents(BaseModel):
    name: str
    videos: list[Video]
    additions: list[Addition]


class NamedModels(BaseModel):
    answer_model: str | None
    is_local: bool
    """True for the small local model, which has only the fast mode."""


class Playback(BaseModel):
    video: Video
    source: Literal["file", "preview", "stills"]
    """This is the best source that may play. With `stills`, there are only stored frames."""
    piece_seconds: int = PIECE_SECONDS


class MarkedHit(Hit):
    words: list[tuple[str, bool]]
    """This is the text in pieces, each with True if it is one of the query's words."""


def search_routes(library: Library) -> APIRouter:
    router = APIRouter(tags=["find"])

    def with_marks(hits: list[Hit], query: str) -> list[MarkedHit]:
        return [MarkedHit(**dict(hit), words=marked(hit.text, query)) for hit in hits]

    @router.get("/search")
    def search(
        q: str, k: int = 10, video: str | None = None, speaker: str | None = None
    ) -> list[MarkedHit]:
        return with_marks(library.search(q, k, video, speaker=speaker), q)

    @router.post("/search")
    def search_by_image(
        image: Annotated[bytes, Body(media_type="application/octet-stream")],
        q: str = "",
        k: int = 10,
        video: str | None = None,
    ) -> list[MarkedHit]:
        return with_marks(library.search(q, k, video, image=image), q)

    @router.get("/models")
    def models() -> NamedModels:
        choice = library.tools.models.choose("answer", library.settings)
        is_local = bool(choice and choice.role == "local_llm")
        return NamedModels(answer_model=choice and choice.name, is_local=is_local)

    @router.post("/ask")
    async def ask(request: AskRequest) -> AsyncIterable[AskEvent]:
        async for event in answer_events(library, request):
            yield event

    @router.get("/entities")
    def entities(
        matching: str | None = None,
        video: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> list[Entity]:
        return library.entities(matching, video=video, limit=limit)

    @router.get("/entities/{entity_id}")
    def entity(entity_id: str) -> EntityDetail:
        return library.entity(entity_id)

    return router


def video_routes(library: Library, previews: Previews) -> APIRouter:
    router = APIRouter(tags=["read"])

    @router.get("/videos/{video_id}")
    def playback(video_id: VideoId) -> Playback:
        video, file = library.video(video_id), library.file(video_id)
        if not file or video.kind == "subtitles":
            return Playback(video=video, source="stills")
        return Playback(video=video, source="file" if may_play_as_it_is(file) else "preview")

    @router.get("/videos/{video_id}/outline")
    def outline(video_id: VideoId) -> list[OutlineEntry]:
        return library.outline(video_id)

    @router.get("/videos/{video_id}/transcript")
    def transcript(video_id: VideoId) -> list[Cue]:
        return library.transcript(video_id)

    @router.get("/videos/{video_id}/speakers")
    def speakers(video_id: VideoId) -> list[Speaker]:
        return library.speakers(video_id)

    @router.get("/nodes/{node_id}")
    def node(node_id: str) -> Node | Passage | Note:
        return library.node(node_id)

    @router.get("/videos/{video_id}/picture", response_class=Response)
    def picture(
        video_id: VideoId,
        t: Annotated[float, Query(ge=0, allow_inf_nan=False)] = 0,
        side: Annotated[int, Query(ge=16, le=1920)] = 400,
    ) -> Response:
        """The stored frame for a time, as a JPEG; no content if there is none."""
        if not (jpeg := library.picture(video_id, t, side)):
            return Response(status_code=204)
        return Response(
            jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=600"}
        )

    @router.get("/videos/{video_id}/file", response_class=FileResponse)
    def file(video_id: VideoId) -> FileResponse:
        """The video's own file, in ranges."""
        kind = mimetypes.guess_type(path := _file_of(library, video_id))[0] or ""
        # Whatever it is named, a browser must not take it for a page.
        return FileResponse(
            path, media_type=kind if kind.startswith(("video/", "audio/")) else "video/mp4"
        )

    @router.get("/videos/{video_id}/preview/{piece}", response_class=FileResponse)
    def preview(video_id: VideoId, piece: Annotated[int, InPath(ge=0)]) -> FileResponse:
        """A few seconds as H.264 and AAC."""
        path = previews.piece(library.video(video_id), _file_of(library, video_id), piece)
        return FileResponse(path, media_type="video/mp4")

    return router


def upload_routes(library: Library, indexer: Indexer) -> APIRouter:
    router = APIRouter(tags=["add"])

    @router.get("/additions")
    def additions() -> list[Addition]:
        return [each.model_copy() for each in indexer.additions]

    @router.get("/library")
    def contents() -> LibraryContents:
        # Additions are read first, so that one shown as done has its videos in the list.
        return LibraryContents(
            additions=additions(), name=library.folder.name, videos=library.videos()
        )

    @router.put("/uploads/{lot}", status_code=204)
    async def upload(
        lot: Lot, name: str, request: Request, content_length: Annotated[int, Header()]
    ) -> None:
        """The body is the file. A video and its subtitles go in one lot."""
        await indexer.receive(lot, name, content_length, request.stream())

    @router.post("/uploads/{lot}", status_code=202)
    def add(lot: Lot) -> Addition:
        return indexer.add_lot(lot)

    @router.post("/videos/{video_id}/resume", status_code=202)
    def resume(video_id: VideoId) -> Addition:
        return indexer.add([_file_of(library, video_id)])

    return router


def _file_of(library: Library, video_id: str) -> Path:
    if not (path := library.file(video_id)):
        raise NotFoundError("Its file has been moved or changed. `vtgraph add` it where it is now.")
    return path
