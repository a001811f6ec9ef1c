"""The copy of a language model that runs. For the processor it is converted, once, to 8 bits."""

import hashlib
import shutil
from pathlib import Path

from filelock import FileLock

from vtgraph.errors import ModelError
from vtgraph.memory import available_bytes, release_memory
from vtgraph.models.local import hub, int8_graph
from vtgraph.models.local.runtime import loading
from vtgraph.progress import Reporter
from vtgraph.settings import cache_folder

_STAMP = "source.txt"
_WORKING_BYTES = 0.4
"""What running takes besides the weights, as a share of them."""


def is_ready(name: str) -> bool:
    """True if nothing has to be downloaded."""
    return (_folder(name) / _STAMP).exists() or hub.cached(name) is not None


def for_processor(name: str, report: Reporter) -> Path:
    """Return the folder of the converted model, or of the published one if it cannot be converted.

    A download is deleted once it is converted. The hub's own cache is read, and left as it is.
    """
    folder = _folder(name)
    stamp, download = folder / _STAMP, folder.with_suffix(".download")
    try:
        source = hub.file_stamps(Path(name)) if Path(name).is_dir() else name
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not stamp.exists() or stamp.read_text("utf-8") != source:
                weights = hub.cached(name) or _downloaded(name, report, download)
                if not _convert(name, weights, folder, report):
                    return weights
                stamp.write_text(source, "utf-8")  # last, so that an interrupted one is done again
            shutil.rmtree(download, ignore_errors=True)
    except OSError as error:
        raise ModelError(f"Could not store the model {name}: {error.strerror}.") from None
    return folder


def check_memory(name: str, size: float) -> None:
    """Raise unless weights of this many bytes fit in the memory that is free."""
    if (needed := size * (1 + _WORKING_BYTES)) > (free := available_bytes()):
        raise ModelError(
            f"{name} needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Close other programs, or name a smaller model with --local-llm."
        )


def weight_bytes(folder: Path) -> int:
    files = [*folder.glob("*.safetensors"), *folder.glob(int8_graph.WEIGHTS)]
    return sum(file.stat().st_size for file in files)


def _folder(name: str) -> Path:
    key = f"{name} {int8_graph.VERSION}".encode(errors="replace")
    return cache_folder() / "language" / hashlib.sha256(key).hexdigest()[:16]


def _downloaded(name: str, report: Reporter, cache: Path) -> Path:
    if size := hub.MEGABYTES.get(name, 0) * 10**6:  # known, so refuse before the download
        check_memory(name, size / 2)
        have = sum(file.lstat().st_size for file in cache.rglob("*"))
        if (free := shutil.disk_usage(cache.parent).free + have) < 1.5 * size:
            raise ModelError(
                f"{name} needs {1.5 * size / 1e9:.1f} GB while it is converted, and "
                f"{cache_folder()} has {free / 1e9:.1f} GB. Free some, or set VTGRAPH_CACHE."
            )
    return hub.fetch(name, report, cache)


def _convert(name: str, weights: Path, folder: Path, report: Reporter) -> bool:
    """Write the converted model, or return False if it is of another family."""
    from transformers import AutoConfig

    with loading(name):
        config = AutoConfig.from_pretrained(weights)
    if not int8_graph.is_convertible(config):
        return False
    check_memory(name, weight_bytes(weights) / 2)
    report("convert", name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file in weights.iterdir():
        if file.suffix in (".json", ".jinja", ".txt", ".model") and file.name != _STAMP:
            shutil.copyfile(file, folder / file.name)
    with loading(name):
        int8_graph.convert(config, weights, folder)
    release_memory()
    report("convert", name, 1, 1)
    return True
