"""The choice of a device, on machines that are described to PyTorch and not really there."""

import ctypes
import importlib.util
import io
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from vtgraph import doctor
from vtgraph.cli.progress import Display
from vtgraph.errors import ModelError
from vtgraph.models.local import devices
from vtgraph.models.local.devices import choose_device, whisper_device
from vtgraph.progress import Progress
from vtgraph.settings import Settings

PASCAL = SimpleNamespace(name="GTX 1080", major=6, minor=1)
TURING = SimpleNamespace(name="RTX 2060", major=7, minor=5)
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12040). Please update"


@pytest.fixture
def machine(monkeypatch):
    def describe(*cards, mps=False, built=True, failure=None, cublas=True):
        def init():
            if failure:
                raise RuntimeError(failure)

        for name, value in {
            "torch.backends.mps.is_available": lambda: mps,
            "torch.backends.cuda.is_built": lambda: built,
            "torch.cuda.is_available": lambda: bool(cards) and built and not failure,
            "torch.cuda.init": init,
            "torch.cuda.device_count": lambda: len(cards),
            "torch.cuda.get_arch_list": lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"],
            "torch.cuda.get_device_properties": cards.__getitem__,
            "ctranslate2.get_cuda_device_count": lambda: len(cards),
            "vtgraph.models.local.devices.load_cublas": lambda: cublas,
            "vtgraph.models.local.devices.shutil": SimpleNamespace(which=lambda _: bool(cards)),
        }.items():
            monkeypatch.setattr(name, value)

    return describe


def test_a_gpu_that_works_is_chosen(machine):
    machine(PASCAL, TURING)
    for setting in ("auto", "cuda", "cuda:1"):
        assert str(choose_device(setting)) == "cuda:1: found RTX 2060"
    assert (whisper_device("auto").name, choose_device("cpu").name) == ("cuda:1", "cpu")
    machine(mps=True)
    assert (choose_device("auto").name, whisper_device("auto").name) == ("mps", "cpu")


@pytest.mark.parametrize(
    ("cards", "options", "reason", "fix"),
    [
        ([], {}, "no GPU was found", ""),
        ([PASCAL], {}, "capability 6.1, and this PyTorch needs 7.5", "--torch-backend cu126"),
        ([TURING], {"failure": OLD_DRIVER}, "too old", "NVIDIA driver"),
        ([TURING], {"built": False}, "built without CUDA", "--torch-backend auto"),
    ],
)
def test_a_gpu_that_cannot_work_is_explained(machine, cards, options, reason, fix):
    machine(*cards, **options)
    device = choose_device("auto")
    assert device.name == "cpu" and reason in device.reason and fix in (device.fix or "")
    finding = next(doctor._devices(Settings()))
    assert reason in finding.detail and finding.fix == device.fix
    with pytest.raises(ModelError, match=f"Cannot use the device cuda: .*{reason}"):
        choose_device("cuda")


@pytest.mark.parametrize(("setting", "reason"), [("cuda:1", "is cuda:0"), ("mps", "no Apple GPU")])
def test_a_named_gpu_that_is_not_there_is_an_error(machine, setting, reason):
    machine(TURING)
    with pytest.raises(ModelError, match=reason):
        whisper_device(setting)
    (finding,) = doctor._devices(Settings(device=setting))
    assert finding.status == "problem" and reason in finding.detail


def test_doctor_says_that_whisper_lacks_cublas(machine):
    machine(TURING, cublas=False)
    others, whisper, ocr = doctor._devices(Settings())
    assert others.detail.endswith("on cuda:0: found RTX 2060")
    assert whisper.detail.startswith("Whisper on the processor: CTranslate2 needs cuBLAS 12")
    assert "`cuda` extra" in whisper.fix
    assert ocr.detail.startswith("RapidOCR on the processor")


@pytest.mark.skipif(sys.platform != "linux", reason="reads a Linux library")
def test_ctranslate2_asks_for_the_cublas_that_the_extra_brings():
    import ctranslate2

    libraries = Path(ctranslate2.__file__).parent.with_suffix(".libs")
    content = next(libraries.glob("libctranslate2*")).read_bytes()
    assert b"libcublas" not in content or devices._CUBLAS.encode() in content


def test_cublas_is_loaded_from_its_wheel(tmp_path, monkeypatch):
    library = tmp_path / "nvidia" / devices._CUBLAS
    library.parent.mkdir()
    library.touch()
    (about := tmp_path / "nvidia_cublas_cu12-12.9.dist-info").mkdir()
    (about / "METADATA").write_text("Name: nvidia-cublas-cu12")
    (about / "RECORD").write_text(f"nvidia/{library.name},,")
    loaded = []

    def load(path, **_):
        if path != str(library) and not loaded:
            raise OSError(path)
        loaded.append(path)

    monkeypatch.setattr(ctypes, "CDLL", load)
    assert not devices.load_cublas()
    monkeypatch.syspath_prepend(tmp_path)
    assert devices.load_cublas() and loaded == [str(library), library.name]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_device_is_printed_once_as_a_whole_line(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with Display() as display:
        for _ in range(2):
            display(Progress("frames", "talk.mp4", 1, 2))
            display(Progress("device", "[b]model on cuda:0: found it.", 0, 0))
    assert screen.getvalue().count("Running [b]model on cuda:0: found it.\n") == 1


@pytest.mark.parametrize("system", ["linux", "win32"])
def test_run_py_installs_what_a_new_nvidia_card_needs(tmp_path, monkeypatch, system):
    spec = importlib.util.spec_from_file_location("run", Path(__file__).parents[2] / "run.py")
    spec.loader.exec_module(run := importlib.util.module_from_spec(spec))
    run.ENVIRONMENT, run.find_uv, run.sys = tmp_path, lambda: "uv", SimpleNamespace(**vars(sys))
    run.sys.platform = system
    run.environment_version = lambda: (run.ROOT / ".python-version").read_text().strip()
    commands = []
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command))
    for has_card in (False, False, True, True):
        monkeypatch.setattr(shutil, "which", lambda _, found=has_card: found)
        run.install(for_tests=False)
    without, with_card = commands
    assert without[-1] == "." and ".[cuda]" in with_card
    assert ("--torch-backend=auto" in with_card) == (system == "win32")
