"""The part of `Library` that moves things in and out of it."""

from __future__ import annotations  # so that inspect.signature needs no late import

import os
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from vtgraph.build import removal
from vtgraph.errors import UsageError
from vtgraph.library.core import AnyPath, Core, Time, expanded
from vtgraph.models.roles import Models
from vtgraph.progress import ProgressCallback, Reporter
from vtgraph.search.hits import Hit
from vtgraph.settings import Settings, library_folder
from vtgraph.store import videos
from vtgraph.store.server import LocalServer
from vtgraph.times import seconds
from vtgraph.tree.nodes import Span, Video

if TYPE_CHECKING:
    from vtgraph.exchange.backup import Backup
    from vtgraph.exchange.exporting import Exported, Format
    from vtgraph.exchange.importing import ImportReport
    from vtgraph.exchange.treeindex import Form


class Transfer(Core):
    def import_trees(
        self,
        path: AnyPath,
        *,
        expect_videos: int | None = None,
        allow_missing_subtitles: int = 0,
        subtitles: AnyPath | None = None,
        vectors: bool = True,
        replace: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> ImportReport:
        """Take in TreeIndex files or a TRM4 store, as a file, a folder or a zip."""
        from vtgraph.exchange.importing import ImportRequest, import_trees

        more = None if subtitles is None else expanded(subtitles)
        request = ImportRequest(
            expect_videos, allow_missing_subtitles, more, vectors, replace, dry_run
        )
        return import_trees(self._workshop(progress, cancel, settings), expanded(path), request)

    def export(
        self,
        video: AnyPath | None = None,
        to: AnyPath = ".",
        *,
        format: Format | None = None,
        form: Form | None = None,
        embeddings: bool = False,
        frames: bool = True,
        overwrite: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> list[Exported]:
        """Write one video or all as TreeIndex, SRT, VTT or Markdown, to a file or into a folder."""
        from vtgraph.exchange.exporting import ExportRequest, export

        chosen = videos.list_videos(self._graph, self._video_ids(video))
        into_folder = os.fspath(to).endswith(("/", os.sep))
        request = ExportRequest(format, form, embeddings, frames, overwrite, dry_run, into_folder)
        return export(self.tools, chosen, expanded(to), request, Reporter(progress))

    def clip(
        self,
        what: Hit | AnyPath,
        start: Time | None = None,
        end: Time | None = None,
        *,
        to: AnyPath | None = None,
        margin: float = 0,
        overwrite: bool = False,
    ) -> Path:
        """Write a hit, a node, or a span of a video as a file that plays anywhere."""
        from vtgraph.exchange.clips import write_clip

        span = what if isinstance(what, Hit) else self.find(what)
        if isinstance(span, Hit | Span):
            video, first, last = self.video(span.video_id), span.start, span.end
        elif start is None and end is None:
            raise UsageError("Say which part of the video: give a start and an end.")
        else:
            video, first, last = span, 0, span.duration
        first, last = (
            seconds(first if start is None else start),
            seconds(last if end is None else end),
        )
        target = None if to is None else expanded(to)
        return write_clip(self._graph, video, first, last, margin, target, overwrite=overwrite)

    def backup(
        self,
        to: AnyPath,
        *,
        overwrite: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Backup:
        """Write the whole library to one file. Searches go on meanwhile, and writers wait."""
        from vtgraph.exchange.backup import back_up

        if (target := expanded(to)).is_dir():
            raise UsageError(f"{target} is a folder. Name a file, such as library.zip.")
        library = self._graph, self._frames, self.folder, self.settings
        return back_up(*library, target, Reporter(progress), overwrite=overwrite, dry_run=dry_run)

    @classmethod
    def restore(
        cls,
        backup: AnyPath,
        folder: AnyPath | None = None,
        *,
        overwrite: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> Backup:
        """Put a backup in `folder`. A library there that is not empty needs `overwrite`."""
        from vtgraph.exchange.restore import opened_backup, restore

        path, report = library_folder(folder), Reporter(progress)
        chosen = Settings.load(path, **settings)
        with opened_backup(expanded(backup), report) as source:
            if dry_run and not (LocalServer(path).home.exists() or chosen.neo4j_uri):
                return source[1]
            with cls(path, chosen, Models(), report, restoring=True) as library:
                place = library._graph, library._frames, path, chosen
                lock = library._keeper.files.lock("schema")
                restore(*place, source, lock, report, overwrite=overwrite, dry_run=dry_run)
            return source[1]

    def remove(self, video: AnyPath, *, yes: bool = False, dry_run: bool = False) -> Video:
        """Take a video out of the library. Its file stays, unless the page uploaded it.

        If that deletes a user's corrections, or what may be the only copy, it takes `yes`.
        """
        library = self._graph, self._frames, self.folder
        if not dry_run:
            removal.delete_leftovers(*library)
        found = self.video(video)
        if not yes:
            removal.check_nothing_is_lost(self._graph, self.folder, found)
        if not dry_run:
            uploads = removal.uploaded_files(self._graph, self.folder, found.id)
            removal.remove_video(self._graph, self._frames, found.id, uploads)
            removal.delete_leftovers(*library)
        return found
