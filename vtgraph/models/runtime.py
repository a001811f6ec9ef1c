"""Where and in what precision PyTorch models run."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vtgraph.errors import ModelError

BATCH = 8


def choose_device(setting: str) -> str:
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if setting == "auto":
        return next((device for device, found in present.items() if found), "cpu")
    if not present.get(setting.partition(":")[0], True):
        raise ModelError(f"PyTorch finds no {setting} device here. Leave `device` at auto.")
    return setting


def choose_batch(device: str) -> int:
    """Pictures, or half-minutes of sound, at once. A GPU would idle on a processor's batch."""
    return 32 if device.startswith("cuda") else BATCH


def choose_dtype(device: str) -> Any:
    """bfloat16 doubles the speed where the hardware has it, and is far slower elsewhere."""
    import torch

    if device.startswith("cuda"):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep the libraries' bars and notices off the caller's terminal, and name what failed."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # each architecture fails in its own way
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(f"Could not load the model {name}: {reason}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
