"""Which models are the defaults, and getting their files. Once cached, no network is used."""

import io
from pathlib import Path
from typing import Any

from vtgraph.errors import ModelError
from vtgraph.progress import Reporter

TEXT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
IMAGE_MODEL = "google/siglip2-base-patch16-224"
CAPTION_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
WHISPER = "base"

MEGABYTES = {
    TEXT_MODEL: 230,
    IMAGE_MODEL: 1540,
    CAPTION_MODEL: 2040,
    "openai/whisper-tiny": 160,
    "openai/whisper-base": 300,
    "openai/whisper-small": 970,
}
_WHISPER_SIZES = ("tiny", "base", "small", "medium", "large-v3", "large-v3-turbo")
# Weights in safetensors only: the other formats can run code when loaded.
_FILES = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"],
    "ignore_patterns": ["onnx/*", "openvino/*", "*fp32*"],
}


def whisper_name(choice: str) -> str:
    return f"openai/whisper-{choice}" if choice in _WHISPER_SIZES else choice


def absolute_name(name: str) -> str:
    """A hub name as it is, and a folder in a form that holds in any working directory."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def cached(name: str) -> Path | None:
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    try:
        return Path(snapshot_download(name, local_files_only=True, **_FILES))  # type: ignore[call-overload]
    except OSError, ValueError:
        return None


def fetch(name: str, report: Reporter) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    if folder := cached(name):
        return folder

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            self.counts_file_bytes = options.get("desc", "").startswith("Reconstruct")
            options.update(file=io.StringIO(), mininterval=0.2)
            super().__init__(*args, **options)

        def display(self, *_: Any, **__: Any) -> None:
            if self.counts_file_bytes and self.total and self.n < self.total:
                # Reported from the hub's threads, which a cancellation must not unwind.
                Reporter(report.callback)("download", name, self.n, self.total)

    report("download", name)
    try:
        folder = Path(snapshot_download(name, tqdm_class=Bar, **_FILES))  # type: ignore[call-overload]
    except Exception as error:  # the hub's errors and its HTTP client's share no base
        raise ModelError(
            f"Could not download the model {name} ({str(error).strip().splitlines()[0]}). "
            "Check the name and the network, then run the command again."
        ) from None
    report("download", name, 1, 1)
    return folder
