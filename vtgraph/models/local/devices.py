"""Which device the local models can use, and why."""

import ctypes
import os
import re
import shutil
import warnings
from contextlib import suppress
from importlib import metadata
from typing import NamedTuple

from vtgraph.errors import ModelError

_CUBLAS = "cublas64_12.dll" if os.name == "nt" else "libcublas.so.12"
_REINSTALL_TORCH = "Run `uv pip install --reinstall --torch-backend {} torch torchvision`."


class Device(NamedTuple):
    """A device as PyTorch names it, why it is used, and how to get a faster one."""

    name: str
    reason: str
    fix: str | None = None

    def __str__(self) -> str:
        return f"{'the processor' if self.name == 'cpu' else self.name}: {self.reason}"


OCR_DEVICE = Device("cpu", "OCR always runs there")


def choose_device(setting: str) -> Device:
    """Return the device for PyTorch models. A named GPU that cannot be used is an error."""
    if setting == "cpu":
        return Device("cpu", "`device` is set to cpu")
    import torch

    if setting in ("auto", "mps") and torch.backends.mps.is_available():
        return Device("mps", "found Apple's GPU")
    if setting == "mps":
        device = Device("cpu", "PyTorch finds no Apple GPU")
    else:
        with warnings.catch_warnings(action="ignore"):  # the reason says the same in short
            device = _cuda_device(setting.partition(":")[2])
    if device.name == "cpu" and setting != "auto":
        fix = device.fix or "Leave `device` at auto."
        raise ModelError(f"Cannot use the device {setting}: {device.reason}. {fix}")
    return device


def whisper_device(setting: str) -> Device:
    """Return the device for Whisper, which runs on CTranslate2 and needs more than PyTorch."""
    import ctranslate2

    if (device := choose_device(setting)).name == "cpu":
        return device
    if device.name == "mps":
        return Device("cpu", "CTranslate2's support for Apple's GPU is experimental")
    if not ctranslate2.get_cuda_device_count():
        return Device("cpu", "this build of CTranslate2 cannot use the GPU")
    if not load_cublas():
        fix = "Install vtgraph's `cuda` extra, or run `pip install nvidia-cublas-cu12`."
        return Device("cpu", "CTranslate2 needs cuBLAS 12, which is not installed", fix)
    return device


def load_cublas() -> bool:
    """Load cuBLAS 12 from its wheel or the system, and return True if there is one.

    CTranslate2 asks for it by name alone, so it finds the wheel's only once that is loaded.
    """
    with suppress(metadata.PackageNotFoundError, OSError):
        for file in metadata.files("nvidia-cublas-cu12") or ():
            if file.name == _CUBLAS:
                ctypes.CDLL(str(file.locate()))
    try:
        ctypes.CDLL(_CUBLAS, winmode=0)  # on Windows, search PATH as CTranslate2 does
    except OSError:
        return False
    return True


def _cuda_device(number: str) -> Device:
    """Return the card with that number, or with none the first that works, else the processor."""
    import torch

    if not torch.cuda.is_available() and not shutil.which("nvidia-smi"):
        return Device("cpu", "no GPU was found")
    if not torch.backends.cuda.is_built():
        reason = "this PyTorch was built without CUDA, as the default one for Windows is"
        return Device("cpu", reason, _REINSTALL_TORCH.format("auto"))
    try:
        torch.cuda.init()
    except RuntimeError as error:
        reason = re.split(r"\.\s|\n", str(error))[0].rstrip(".")
        fix = f"Install an NVIDIA driver for CUDA {torch.version.cuda}."
        return Device("cpu", f"CUDA does not start ({reason})", fix if "driver" in reason else None)
    count = torch.cuda.device_count()
    if number and int(number) >= count:
        return Device("cpu", f"the last GPU here is cuda:{count - 1}")
    oldest = min(map(int, re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))), default=0)
    for index in [int(number)] if number else range(count):
        card = torch.cuda.get_device_properties(index)
        if 10 * card.major + card.minor >= oldest:
            return Device(f"cuda:{index}", f"found {card.name}")
    reason = (
        f"{card.name} has compute capability {card.major}.{card.minor}, "
        f"and this PyTorch needs {oldest / 10}"
    )
    # The build for CUDA 12.6 goes back to compute capability 5.0.
    return Device("cpu", reason, _REINSTALL_TORCH.format("cu126") if card.major >= 5 else None)
