"""Files and folders that only their owner can read."""

import os
from pathlib import Path


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)  # copying a library can loosen it
    return path


def write_private(path: Path, text: str) -> None:
    """Write a private file atomically, so that readers see the old text or the new."""
    draft = path.with_name(path.name + ".draft")
    with open(draft, "w", encoding="utf-8", opener=lambda p, f: os.open(p, f, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
