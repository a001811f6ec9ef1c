"""Set up `.venv` with nothing but Python, then run vtgraph or its tests in it.

python3 run.py demo             any vtgraph command
python3 run.py test [OPTIONS]   pytest

Any Python from 3.8 can run this file. `.venv` gets the one in `.python-version`.
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".uv"
BIN = "Scripts" if os.name == "nt" else "bin"
PYTHON = str(ENVIRONMENT / BIN / "python")
CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
# The tests run several processes at once, whose idle threads must sleep or they starve the rest.
NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}


def find_uv() -> str:
    """Return the path of uv, which finds or fetches a Python and installs the packages."""
    programs = UV_ENVIRONMENT / BIN
    if not shutil.which("uv", path=programs):
        if find_spec("ensurepip"):
            subprocess.run([sys.executable, "-m", "venv", str(UV_ENVIRONMENT)], check=True)
            install = [str(programs / "python"), "-m", "pip", "install"]
        elif find_spec("pip"):  # Debian packages the two apart
            install = [sys.executable, "-m", "pip", "install", "--target", str(UV_ENVIRONMENT)]
        else:
            return shutil.which("uv") or sys.exit("Install python3-venv, pip or uv first.")
        subprocess.run([*install, "--quiet", "--only-binary=uv", "uv"], check=True)
    return str(programs / "uv")


def environment_version() -> str:
    """Return the Python version of `.venv`, such as 3.14, or "" if it has none that runs."""
    ask = [PYTHON, "-S", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
    try:
        return subprocess.run(ask, capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""


def install_arguments() -> "list[str]":
    """Return what uv should install: vtgraph, and what an NVIDIA card needs if there is one."""
    if not shutil.which("nvidia-smi"):
        return ["--editable", "."]
    arguments = ["--editable", ".[cuda]"]
    if sys.platform == "win32":
        # The default PyTorch for Windows has no CUDA, and uv would keep one that is installed.
        arguments += ["--torch-backend=auto"]
        arguments += ["--reinstall-package=torch", "--reinstall-package=torchvision"]
    return arguments


def install(*, for_tests: bool) -> None:
    """Bring `.venv` up to date with `.python-version` and `pyproject.toml`."""
    version = (ROOT / ".python-version").read_text().strip()
    if environment_version() != version:
        print(f"Making {ENVIRONMENT} with Python {version}.", file=sys.stderr)
        make = [find_uv(), "venv", "--quiet", "--clear", "--seed", "--python", version]
        subprocess.run([*make, str(ENVIRONMENT)], check=True, cwd=ROOT)
    stamps = [ENVIRONMENT / "installed", *[ENVIRONMENT / "installed-for-tests"] * for_tests]
    arguments = install_arguments()
    project = (ROOT / "pyproject.toml").read_bytes() + " ".join(arguments).encode()
    if all(stamp.exists() and stamp.read_bytes() == project for stamp in stamps):
        return
    print(f"Installing into {ENVIRONMENT} (up to 7 GB, most of it PyTorch).", file=sys.stderr)
    command = [find_uv(), "pip", "install", "--quiet", "--compile-bytecode", "--python", PYTHON]
    tools = ["--group", "dev"] if for_tests else []
    subprocess.run([*command, *arguments, *tools], check=True, cwd=ROOT)
    for stamp in stamps:
        stamp.write_bytes(project)


def install_chromium() -> None:
    """Install a browser for the tests of the pages, unless the machine has Chromium or Chrome."""
    if any(map(shutil.which, CHROMIUM)):
        return
    print("Installing Chromium, for the tests.", file=sys.stderr)
    if sys.platform == "linux" and shutil.which("apt-get") and os.geteuid() == 0:
        for command in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *command], check=True, stdout=subprocess.DEVNULL)
    else:
        subprocess.run([PYTHON, "-m", "playwright", "install", "chromium"], check=True)


def main() -> int:
    if sys.version_info < (3, 8):  # noqa: UP036 - this file is what an older Python meets first
        sys.exit("run.py needs Python 3.8 or later.")
    arguments = sys.argv[1:]
    testing = arguments[:1] == ["test"]
    try:
        install(for_tests=testing)
        if testing:
            install_chromium()
            pytest = [PYTHON, "-m", "pytest", *arguments[1:]]
            return subprocess.call(pytest, cwd=ROOT, env={**NO_SPINNING, **os.environ})
        return subprocess.call([str(ENVIRONMENT / BIN / "vtgraph"), *arguments])
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the lines above say why.")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
