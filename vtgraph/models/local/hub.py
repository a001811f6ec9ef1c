"""The default models, and downloading a model's files. A cached model needs no network."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from vtgraph.errors import ModelError, UsageError
from vtgraph.progress import Reporter

TEXT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
IMAGE_MODEL = "google/siglip2-base-patch16-224"
CAPTION_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM3-3B"
VOICE_MODEL = (
    "csukuangfj/speaker-embedding-models/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
WHISPER = "base"

MEGABYTES = {
    TEXT_MODEL: 230,
    IMAGE_MODEL: 1540,
    CAPTION_MODEL: 2040,
    LANGUAGE_MODEL: 6170,
    VOICE_MODEL: 35,
    "laion/clap-htsat-fused": 620,
    "openai/whisper-tiny": 160,
    "openai/whisper-base": 300,
    "openai/whisper-small": 970,
}
_WHISPER_SIZES = (
    *("tiny", "base", "small", "medium", "large-v3", "large-v3-turbo"),
    *("tiny.en", "base.en", "small.en", "medium.en", "large-v2"),
)
# Weights in safetensors only: the other formats can run code when loaded.
_FILES = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"],
    "ignore_patterns": ["onnx/*", "openvino/*", "*fp32*"],
}


def whisper_name(choice: str) -> str:
    """Return the hub name of a Whisper size, and a hub name, a folder or "off" as it is."""
    if choice in _WHISPER_SIZES:
        return f"openai/whisper-{choice}"
    if choice == "off" or "/" in choice or Path(choice).expanduser().is_dir():
        return choice
    raise UsageError(
        f"Whisper has no size {choice!r}. Use {', '.join(_WHISPER_SIZES)}, "
        "a Hugging Face name, a folder, or off."
    )


def absolute_name(name: str) -> str:
    """Return a hub name as it is, and a folder or a file as an absolute path."""
    path = Path(name).expanduser()
    return str(path.resolve()) if path.exists() else name


def cached(name: str, cache: Path | None = None) -> Path | None:
    """Return the model's folder if all of its files are on this machine."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    try:
        folder = Path(snapshot_download(name, cache_dir=cache, local_files_only=True, **_FILES))  # type: ignore[call-overload]
        has_all = _has_file_list(name, cache) or _has_usual_files(folder)
        return folder if has_all and _has_weights(folder) else None
    except OSError, ValueError:
        return None


def file_stamps(folder: Path) -> str:
    """Return a text that changes when any of the folder's files does."""
    files = {file.name: file.stat() for file in sorted(folder.iterdir()) if file.is_file()}
    return ascii([(file, stat.st_size, stat.st_mtime_ns) for file, stat in files.items()])


def _has_file_list(name: str, cache: Path | None) -> bool:
    """True if the hub's client kept the model's list of files, and so has checked each one.

    It has no list for files that were fetched one by one, as transformers does.
    """
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        return bool(get_cached_repo_tree(name, cache_dir=cache))
    except CachedRepoTreeNotFoundError:
        return False


def _has_usual_files(folder: Path) -> bool:
    """True if the folder has the settings, tokenizer and shards that a model is loaded from."""
    needed = ["config.json", "tokenizer.json", "tokenizer_config.json"]
    for index in folder.glob("model.safetensors.index.json"):
        needed += json.loads(index.read_bytes())["weight_map"].values()
    if (modules := folder / "modules.json").exists():
        parts = json.loads(modules.read_bytes())
        needed += [f"{p['path']}/config.json" for p in parts if "Normalize" not in p["type"]]
    elif not (folder / "processor_config.json").exists():
        needed.append("preprocessor_config.json")
    if any(folder.glob("model-*.safetensors")):
        needed.append("model.safetensors.index.json")
    return all((folder / file.lstrip("/")).exists() for file in needed)


def _has_weights(folder: Path) -> bool:
    return any(file.exists() for file in folder.rglob("*.safetensors"))


def fetch(name: str, report: Reporter, cache: Path | None = None) -> Path:
    """Return the model's folder, after downloading what is missing to `cache` or the hub's own."""
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    if folder := cached(name, cache):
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

    with _downloading(name, report):
        folder = Path(snapshot_download(name, cache_dir=cache, tqdm_class=Bar, **_FILES))  # type: ignore[call-overload]
        if not _has_file_list(name, cache):  # the client then returns whatever is in the cache
            raise ConnectionError("some files are missing, and the hub cannot be reached")
    if not _has_weights(folder):
        raise ModelError(
            f"The model {name} has no weights in safetensors, the only format that vtgraph "
            "downloads. Choose another model, or download it yourself and name its folder."
        )
    return folder


def fetch_file(name: str, file: str, report: Reporter | None) -> Path:
    """Return one file of a model. With no `report`, it must be on this machine already."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    with suppress(ValueError):  # the download says what is wrong with the name
        if isinstance(found := try_to_load_from_cache(name, file), str):
            return Path(found)
    if not report:
        raise ModelError(f"{name} has not been downloaded.")
    with _downloading(name, report):
        quiet: Any = partial(tqdm, file=io.StringIO())
        return Path(hf_hub_download(name, file, tqdm_class=quiet))


@contextmanager
def _downloading(name: str, report: Reporter) -> Iterator[None]:
    from huggingface_hub import constants

    # Mirrors have their users set this to years, which overflows the wait for a connection.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    report("download", name)
    try:
        yield
    except Exception as error:  # the hub's errors and its HTTP client's share no base
        first_line = str(error).strip().partition("\n")[0]
        reason = re.sub(r"//\S*@", "//", first_line)  # a proxy's password
        raise ModelError(
            f"Could not download the model {name} ({reason}). "
            "Check the name and the network, then run the command again."
        ) from None
    report("download", name, 1, 1)
