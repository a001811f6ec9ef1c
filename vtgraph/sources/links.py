"""Fetching the videos at a link with yt-dlp, each with its original captions and its metadata.

Each video gets a folder, and its file appears there last. So a file that exists is complete.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from vtgraph.errors import MediaError, error_message
from vtgraph.media.joining import join_streams
from vtgraph.media.languages import same_language
from vtgraph.progress import Reporter
from vtgraph.sources.sidecars import INFO_SUFFIX, MEDIA_SUFFIXES
from vtgraph.store.private import private_folder
from vtgraph.tree.addresses import web_address

MAX_VIDEOS, _DEEPEST = 5000, 3
HEIGHT = 720
"""Enough to read a slide or a terminal."""
_KEPT = "title description uploader channel release_date upload_date language chapters".split()
_CAPTION_FORMS = ("json3", "vtt", "srt", "ttml", "dfxp", "ass")
_LONGEST_NAME = 150

Info = Mapping[str, Any]


class Fetched(NamedTuple):
    link: str
    """The address to show for it, without any password."""
    path: Path | None
    problem: str | None = None
    notes: tuple[str, ...] = ()


def fetch(link: str, folder: Path, language: str | None, report: Reporter) -> Iterator[Fetched]:
    """Yield each video at the link, once it is in `folder`. One that fails stops no other."""
    from yt_dlp import YoutubeDL

    options = {
        "format": "bv*+ba/b/ba",
        "format_sort": [f"res:{HEIGHT}", "vcodec:h264", "acodec:aac"],  # quickest to decode
        "extract_flat": "in_playlist",
        "noplaylist": True,  # a link to one video of a playlist means that video
        "playlistend": MAX_VIDEOS + 1,
        "writesubtitles": True,
        "writeautomaticsub": True,
        "skip_unavailable_fragments": False,
        "retries": 3,
        "fragment_retries": 3,
        "socket_timeout": 30,
        "cachedir": False,
        "color": "never",
        "noprogress": True,
        "logger": _Log(),
    }
    with YoutubeDL(options) as client:
        fetcher = _Fetcher(client, folder, language, report)
        client.add_progress_hook(fetcher.follow)
        yield from fetcher.videos({"_type": "url", "url": link.strip()}, _DEEPEST)


class _Log:
    """Keeps yt-dlp off the terminal and out of the log, since it quotes whole addresses."""

    def debug(self, message: str) -> None:
        pass

    warning = error = debug


@dataclass
class _Fetcher:
    client: Any
    folder: Path
    language: str | None
    report: Reporter
    name: str = ""

    def follow(self, state: Info) -> None:
        total = state.get("total_bytes") or state.get("total_bytes_estimate") or 0
        self.report("download", self.name, state.get("downloaded_bytes") or 0, total)

    def videos(self, info: Info, depth: int) -> Iterator[Fetched]:
        from yt_dlp.utils import YoutubeDLError

        link = web_address(info.get("webpage_url") or info.get("url")) or "The link"
        try:
            if info.get("_type") in ("url", "url_transparent") and not self._file_of(info):
                self.report("look", link)
                info = self.client.process_ie_result(dict(info), download=False)
            if (entries := info.get("entries")) is None:
                yield self._video(info, link)
                return
            if not 0 < len(entries := list(filter(None, entries))) <= MAX_VIDEOS or not depth:
                raise MediaError(f"It has no videos, or more than the limit of {MAX_VIDEOS:,}.")
        except YoutubeDLError as error:
            yield Fetched(link, None, f"It cannot be fetched: {_reason(error)}")
        except (MediaError, OSError) as error:
            yield Fetched(link, None, error_message(error))
        else:
            for entry in entries:
                yield from self.videos(entry, depth - 1)

    def _folder_of(self, info: Info) -> Path:
        """Return a video's own folder. Where no site gave it an id, its address stands in."""
        site = info.get("extractor_key") or info.get("ie_key")
        has_id = info.get("id") and site not in (None, "Generic", "HTML5MediaEmbed")
        key = (site, info["id"]) if has_id else (info.get("webpage_url"), info.get("id"))
        return self.folder / f"link-{hashlib.sha256(ascii(key).encode()).hexdigest()[:16]}"

    def _file_of(self, info: Info) -> Path | None:
        files = self._folder_of(info).glob("[!.]*")
        return next((file for file in files if file.suffix in MEDIA_SUFFIXES), None)

    def _video(self, info: Info, link: str) -> Fetched:
        from yt_dlp.utils import sanitize_filename

        if file := self._file_of(info):
            return Fetched(link, file)
        if info.get("is_live") or info.get("live_status") == "is_upcoming":
            raise MediaError("It is a live stream. Add it once it has ended.")
        folder = private_folder(self._folder_of(info))
        name = sanitize_filename(str(info.get("title") or "")).encode(errors="replace")
        self.name = name[:_LONGEST_NAME].decode(errors="ignore").strip(". ") or "video"
        forms = info.get("requested_formats") or [info]
        parts = [folder / f".part-{re.sub(r'\W', '_', form['format_id'])[:80]}" for form in forms]
        for form, part in zip(forms, parts, strict=True):
            self._download({**info, "requested_formats": None, **form}, part)
        notes = self._captions(info, folder)
        kept = {name: info.get(name) for name in _KEPT} | {
            "webpage_url": web_address(info.get("webpage_url"))
        }
        (folder / (self.name + INFO_SUFFIX)).write_text(json.dumps(kept, indent=1, default=str))
        if parts[1:]:
            join_streams(parts, folder / ".joined")
        suffix = f".{info.get('ext')}" if not parts[1:] else ".mp4"
        file = folder / (self.name + (suffix if suffix in MEDIA_SUFFIXES else ".mp4"))
        (folder / ".joined" if parts[1:] else parts[0]).replace(file)
        for leftover in folder.glob(".part-*"):
            leftover.unlink()
        return Fetched(link, file, notes=notes)

    def _download(self, form: Info, target: Path, *, subtitle: bool = False) -> None:
        """Download one stream. yt-dlp goes on from where an earlier try stopped."""
        wanted = {name: value for name, value in form.items() if value is not None}
        if not (target.exists() or self.client.dl(str(target), wanted, subtitle=subtitle)[0]):
            raise MediaError("Its download failed. Add it again to go on.")

    def _captions(self, info: Info, folder: Path) -> tuple[str, ...]:
        """Save the captions, and return a note for any that failed. Whisper stands in for those."""
        from yt_dlp.utils import YoutubeDLError

        notes = []
        for tag, forms in _original_captions(info, self.language).items():
            known = (f for ext in _CAPTION_FORMS for f in forms if f.get("ext") == ext)
            if not (form := next(known, None)):
                continue
            target = folder / f"{self.name}.{re.sub(r'[^\w-]', '', tag)[:30]}.{form['ext']}"
            try:
                if form.get("data") is not None:
                    target.write_text(form["data"], "utf-8", "replace")
                else:
                    headers = {"http_headers": info.get("http_headers")}
                    self._download({**headers, **form}, target, subtitle=True)
            except (YoutubeDLError, MediaError) as error:
                notes.append(f"Its captions cannot be fetched: {_reason(error)}")
        return tuple(notes)


def _original_captions(info: Info, language: str | None) -> dict[str, list[Info]]:
    """Return the publisher's captions in the spoken language, or else the site's own hearing."""
    written, automatic = info.get("subtitles") or {}, info.get("automatic_captions") or {}
    written = {tag: forms for tag, forms in written.items() if tag not in ("live_chat", "danmaku")}
    heard = {tag: forms for tag, forms in automatic.items() if tag.endswith("-orig")}
    spoken = language or info.get("language") or next(iter(heard), "").removesuffix("-orig")
    for captions in (written, heard, {} if heard else automatic):
        for tag in captions:
            if same_language(tag.removesuffix("-orig"), spoken):
                return {tag: captions[tag]}
    # Which of these is in the spoken language shows once the video has been listened to.
    return {tag: written[tag] for tag in sorted(written, key=lambda tag: tag[:2] != "en")[:8]}


def _reason(error: Exception) -> str:
    """Return yt-dlp's message without its prefix, its advice and any secret in an address."""
    text = re.sub(
        r"^ERROR: (?:\[\S+\] (?:\S+: )?)?| \(caused by .*|; please report.*", "", str(error)
    )
    return (
        re.sub(r"https?://\S+", lambda found: web_address(found[0]) or "", text).rstrip(". ") + "."
    )
