"""Windows CPython under Wine: conda-forge's build, with the Windows wheels of what we need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import tomli
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROGRAMS = ("wine", "micromamba", "x86_64-w64-mingw32-ld")
VERSION = "3.12"
MARKERS = {"sys_platform": "win32", "platform_machine": "AMD64", "python_version": VERSION}
# ruff calls a function that Wine 8 lacks. An older one does the same job.
FORWARDER = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """One machine. `python` has nothing installed, and its pip can see only `wheels`."""

    def __init__(self, folder):
        self.folder, self.wheels = folder, folder / "wheels"
        self.python = folder / "wine/drive_c/Python/python.exe"
        self.env = {name: os.environ[name] for name in ("PATH", "HOME")} | {
            "WINEPREFIX": str(folder / "wine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=",
            "WINEPATH": "C:\\Python;C:\\Python\\Library\\bin",
            "LC_ALL": "C.UTF-8",  # for the names of files; Windows' own code page stays 1252
            "RAYON_NUM_THREADS": "1",  # the compiler's threads fight over Wine's one heap
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": windows_path(self.wheels),
        }

    def set_up(self):
        (self.folder / "wine").mkdir()
        # The server outlives each command, so it must not inherit the pipes of the first one.
        quiet = {"env": self.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
        subprocess.run(["wine", "winecfg", "/v", "win10"], check=True, **quiet)
        self._install_python()
        self._download_wheels()

    def shut_down(self):
        subprocess.run(["wineserver", "--kill"], env=self.env)

    def run(self, *command, cwd=None):
        """Output goes through a pipe, as Wine needs. Paths are given as Windows names them."""
        words = [windows_path(word) if isinstance(word, Path) else word for word in command]
        return subprocess.run(
            ["wine", *words],
            cwd=cwd or self.folder,
            env=self.env,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=900,
        )

    def _install_python(self):
        home = self.python.parent
        create = ["micromamba", "create", "-y", "-q", "-p", home, "--platform", "win-64"]
        subprocess.run([*create, "-c", "conda-forge", f"python={VERSION}"], check=True)
        for hides_a_windows_folder in ("lib", "bin"):
            shutil.rmtree(home / hides_a_windows_folder, ignore_errors=True)
        (home / "DLLs/_wmi.pyd").unlink()  # it crashes under Wine
        (self.folder / "forwarder.def").write_text(FORWARDER, encoding="ascii")
        library = self.folder / "wine/drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            link = [PROGRAMS[2], "-m", "i386pep", "--shared", "-e", "0", "-o", library]
            subprocess.run([*link, self.folder / "forwarder.def"], check=True)

    def _download_wheels(self):
        """pip reads markers as this system, so those for Windows are worked out here."""
        project = tomli.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        needs = [
            str(need).partition(";")[0]
            for need in map(Requirement, project["dependencies"])
            if not need.marker or need.marker.evaluate(MARKERS)
        ]
        pip = [sys.executable, "-m", "pip", "--quiet"]
        target = ["--only-binary", ":all:", "--platform", "win_amd64", "--python-version", VERSION]
        needs += ["colorama", "pywin32"]  # what the others need on Windows alone
        subprocess.run([*pip, "download", *target, "-d", self.wheels, *needs], check=True)
        subprocess.run([*pip, "wheel", "--no-deps", "-w", self.wheels, ROOT], check=True)
