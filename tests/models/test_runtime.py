"""What every local model does when its GPU fails, on a GPU that is only imitated."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from vtgraph.errors import ModelError
from vtgraph.models.local.devices import Device
from vtgraph.models.local.runtime import LocalModel
from vtgraph.progress import Reporter

FULL = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"),
    RuntimeError("CUDA failed with error out of memory"),
    RuntimeError("cuBLAS failed with status CUBLAS_STATUS_ALLOC_FAILED"),
    RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"),
]


class Doubler(LocalModel):
    """Its GPU has room for `room` numbers at once, and for the model unless that is negative."""

    def __init__(self, device, room, error=FULL[0]):
        super().__init__("doubler", None, device)
        self.room, self.error, self.said, self.sizes = room, error, [], []
        self.report_to(Reporter(lambda progress: self.said.append(progress.name)))
        self._start(Path(), Device(device, "found it"))

    def _load(self, folder, device):
        if device != "cpu" and self.room < 0:
            raise self.error
        return device

    def double(self, numbers):
        def work(part):
            if self._model != "cpu" and len(part) > self.room:
                raise self.error
            self.sizes.append(len(part))
            return [2 * number for number in part]

        return [number for part in self._run_in_parts(work, numbers) for number in part]


@pytest.mark.parametrize("error", FULL)
def test_the_batch_is_halved_and_then_the_processor_takes_over(error):
    model = Doubler("cuda:0", 10, error)
    assert model.double(range(32)) == list(range(0, 64, 2))
    assert (model.batch, model.sizes) == (8, [8] * 4)
    assert model.said[-1] == "doubler on cuda:0: it ran out of memory, so the batch is now 8."
    model.room = 0
    assert model.double(range(32)) == list(range(0, 64, 2))
    assert model.said[-1] == "doubler on the processor: cuda:0 ran out of memory."
    assert model.batch == 8


def test_a_model_that_does_not_fit_is_loaded_on_the_processor():
    model = Doubler("mps", -1)
    assert model.said == ["doubler on the processor: mps ran out of memory."]
    assert model.double([1]) == [2]


@pytest.mark.parametrize("room", [-1, 0])
def test_any_other_failure_of_the_gpu_is_quoted(room):
    model = Doubler("cuda:0", room, RuntimeError("no kernel image\nmore"))
    assert model.double([1]) == [2]
    assert model.said[-1] == "doubler on the processor: cuda:0 failed (no kernel image)."


def test_bad_input_does_not_cost_the_gpu():
    model = Doubler("cuda:0", 0, ModelError("no such language"))
    with pytest.raises(ModelError, match="no such language"):
        model.double([1])
    assert model.device.name == "cuda:0"


def test_the_processor_takes_a_call_whole_and_its_errors_are_raised():
    def fail():
        raise FULL[0]

    model = Doubler("cpu", 0)
    model.double(range(20))
    assert model.sizes == [20]
    with pytest.raises(torch.OutOfMemoryError):
        model._run(fail)


def test_two_models_never_use_mps_at_once():
    working = []

    def work():
        working.append(None)
        time.sleep(0.02)
        count = len(working)
        working.pop()
        return count

    models = [Doubler("mps", 1) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda model: model._run(work), models)) == {1}
