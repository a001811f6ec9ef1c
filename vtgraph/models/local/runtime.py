"""Loading and running a local model: its precision, its batch, and what to do if a GPU fails."""

import gc
import logging
import os
import re
import sys
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from vtgraph.errors import ModelError
from vtgraph.models.local.devices import Device, choose_device
from vtgraph.progress import Reporter

BATCH = 8
# As PyTorch, CTranslate2, cuBLAS and cuDNN say it. They share no class of error for it.
_OUT_OF_MEMORY = re.compile(r"out of memory|alloc(ation)?_failed", re.IGNORECASE)
_MPS_LOCK = RLock()  # PyTorch's MPS backend is not safe across threads, even for two models
logger = logging.getLogger(__name__)


class LocalModel(ABC):
    """A model that runs one call at a time, and moves to the processor if its GPU fails."""

    device: Device
    batch: int
    _batch_factor = 1

    def __init__(self, name: str, folder: Path | None, device: str) -> None:
        """Load the model from `folder`. Without one, the subclass calls `_start` itself."""
        self.name = name
        self._model: Any = None
        self._report = Reporter()
        self._lock = RLock()
        self._largest_part = sys.maxsize
        if folder:
            self._start(folder, choose_device(device))

    def report_to(self, report: Reporter) -> None:
        """Tell a new caller which device the model uses, and from now on of any change."""
        if report.callback != self._report.callback:
            self._report = report.uncancelled()
            if self._model is not None:
                self._report_device()

    @abstractmethod
    def _load(self, folder: Path, device: str) -> Any:
        """Return the model in `folder`, loaded on the device."""

    def _start(self, folder: Path, device: Device) -> None:
        self._folder = folder
        self._move_to(device)
        self._run(lambda: None)

    def _run[T](self, work: Callable[[], T]) -> T:
        """Return the result of `work`, which is tried again each time the GPU fails."""
        with self._lock:
            while True:
                with _MPS_LOCK if self.device.name == "mps" else nullcontext():
                    try:
                        if self._model is None:
                            with loading(self.name):
                                self._model = self._load(self._folder, self.device.name)
                            self._report_device()
                        started, result = time.perf_counter(), work()
                        logger.info("Ran %s in %.2f s", self.name, time.perf_counter() - started)
                        return result
                    except (RuntimeError, ModelError) as error:
                        is_bad_input = isinstance(error, ModelError) and self._model is not None
                        if self.device.name == "cpu" or is_bad_input:
                            raise
                        failure = first_line(error.__cause__ or error)
                    # Outside the handler, whose traceback holds on to the GPU's memory.
                    self._recover(failure)

    def _run_in_parts[I, T](self, work: Callable[[Sequence[I]], T], items: Sequence[I]) -> list[T]:
        """Return the result for each part of `items`: one, until a GPU has run out of memory."""

        def each() -> list[T]:
            size = self._largest_part
            return [work(items[start : start + size]) for start in range(0, len(items), size)]

        return self._run(each)

    def _recover(self, failure: str) -> None:
        """Halve the batch if that may help, and otherwise leave the GPU."""
        import torch

        gpu, is_full = self.device.name, _OUT_OF_MEMORY.search(failure)
        if is_full and self._model is not None and self.batch > 1:
            self.batch //= 2
            self.device = Device(gpu, f"it ran out of memory, so the batch is now {self.batch}")
            self._report_device()
        else:
            self._model = None
            problem = "ran out of memory" if is_full else f"failed ({failure})"
            self._move_to(Device("cpu", f"{gpu} {problem}"))
        self._largest_part = self.batch
        gc.collect()
        with suppress(RuntimeError):  # a GPU that has failed may fail here too
            (torch.mps if gpu == "mps" else torch.cuda).empty_cache()

    def _move_to(self, device: Device) -> None:
        self.device = device
        self.batch = self._batch_factor * choose_batch(device.name)

    def _report_device(self) -> None:
        self._report("device", f"{self.name} on {self.device}. {self.device.fix or ''}".strip())


def choose_batch(device: str) -> int:
    """Return how many pictures, or half-minutes of sound, the device should take at once."""
    return 32 if device.startswith("cuda") else BATCH


def choose_dtype(device: str) -> Any:
    """Return bfloat16 where the hardware has it, which doubles the speed, and float32 elsewhere."""
    import torch

    if device.startswith("cuda"):
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def onnx_session(file: Path) -> Any:
    """Return an ONNX model, loaded on the processor, for inputs whose sizes vary."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Left to itself, ONNX Runtime pins each thread to a core, however busy that is.
    options.intra_op_num_threads = min(os.process_cpu_count() or 1, 16)
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern, options.log_severity_level = False, 4
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message, or its class if it has none."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep the libraries' bars and notices off the caller's terminal, and name what failed."""
    from transformers.utils import logging as notices

    verbosity, bars = notices.get_verbosity(), notices.is_progress_bar_enabled()
    notices.set_verbosity_error()
    notices.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # each architecture fails in its own way
        raise ModelError(f"Could not load the model {name}: {first_line(error)}") from error
    finally:
        notices.set_verbosity(verbosity)
        if bars:
            notices.enable_progress_bar()
