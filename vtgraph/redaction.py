"""Keeps keys, tokens and passwords out of the log, and the log silent unless a program shows it."""

import logging
import os
import re

_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/]+(?=@)")
_SECRET_VARIABLE = re.compile(r"VTGRAPH_\w*(API_KEY|PASSWORD)|OPENAI_API_KEY|HF_TOKEN")
_secrets: set[str] = set()


def add_secret(secret: str) -> None:
    """Have `redacted` hide this key, token or password from now on."""
    _secrets.update((secret.strip(), repr(secret.strip())[1:-1]))


def redacted(text: str) -> str:
    """Return the text without any known secret, and without the credentials of any URL."""
    for name in filter(_SECRET_VARIABLE.fullmatch, os.environ):
        add_secret(os.environ[name])
    for secret in sorted(_secrets - {""}, key=len, reverse=True):
        # A placeholder key such as "x" must not blank out parts of words.
        pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "[hidden]", text)
    return _URL_CREDENTIALS.sub("[hidden]", text)


class _RedactingNullHandler(logging.NullHandler):
    """Prints nothing, and redacts each record in place before a program's own handlers get it."""

    def handle(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = redacted(record.getMessage()), None
        if record.exc_info:
            record.exc_text = redacted(logging.Formatter().formatException(record.exc_info))
        return True


logging.getLogger("vtgraph").handlers.insert(0, _RedactingNullHandler())
