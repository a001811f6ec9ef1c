"""Set up `.venv` with nothing but Python, then run vtgraph or its tests in it.

python3 run.py demo             any vtgraph command
python3 run.py test [OPTIONS]   pytest
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
# The tests run several processes at once, whose idle threads must sleep or they starve the rest.
NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}


def install(*, for_tests: bool) -> None:
    stamp = ENVIRONMENT / ("installed-for-tests" if for_tests else "installed")
    project = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {ENVIRONMENT} (up to 6 GB, most of it PyTorch).", file=sys.stderr)
    if not any(PROGRAMS.glob("uv*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "uv"], check=True)
    uv_install = [str(PYTHON), "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
    tools = ["--group", "dev"] if for_tests else []
    subprocess.run([*uv_install, "--editable", ".", *tools], check=True, cwd=ROOT)
    stamp.write_bytes(project)


def install_chromium() -> None:
    """For the tests of the pages. A machine that has one, or Chrome, needs nothing."""
    if any(map(shutil.which, CHROMIUM)):
        return
    print("Installing Chromium, for the tests.", file=sys.stderr)
    if sys.platform == "linux" and shutil.which("apt-get") and os.geteuid() == 0:
        for command in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *command], check=True, stdout=subprocess.DEVNULL)
    else:
        subprocess.run([PYTHON, "-m", "playwright", "install", "chromium"], check=True)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python meets first
        sys.exit("vtgraph needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    try:
        install(for_tests=testing)
        if testing:
            install_chromium()
            pytest = [str(PYTHON), "-m", "pytest", *arguments[1:]]
            return subprocess.call(pytest, cwd=ROOT, env=NO_SPINNING | dict(os.environ))
        return subprocess.call([PROGRAMS / "vtgraph", *arguments])
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the lines above say why.")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
