"""The web address that a video came from, and the link to a time in it."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

_TIME_IN_QUERY = {"youtube.com": "{}s", "youtu.be": "{}", "bilibili.com": "{}", "twitch.tv": "{}s"}
_SECRET = re.compile(r"(?i)pwd|pass|token|sig|secret|auth|credential|key$|policy")


def is_link(text: object) -> bool:
    """True for a string that is a web address. A `Path` is never one."""
    return isinstance(text, str) and text.strip().lower().startswith(("http://", "https://"))


def web_address(text: object) -> str | None:
    """Return an http or https address without its passwords and tokens, or else None."""
    if is_link(text) and len(address := str(text).strip()) < 2000 and address.isprintable():
        with suppress(ValueError):
            parts = urlsplit(address)
            query = "&".join(
                x for x in parts.query.split("&") if not _SECRET.search(x.split("=")[0])
            )
            return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query).geturl()
    return None


def link_at(address: str | None, seconds: float) -> str | None:
    """Return the address at which a browser plays the video from this time."""
    if not address:
        return None
    parts, time = urlsplit(address), int(seconds)
    site = ".".join((parts.hostname or "").split(".")[-2:])
    if site not in _TIME_IN_QUERY:
        return parts._replace(fragment=f"t={time}{'s' * (site == 'vimeo.com')}").geturl()
    query = dict(parse_qsl(parts.query)) | {"t": _TIME_IN_QUERY[site].format(time)}
    return parts._replace(query=urlencode(query), fragment="").geturl()
