"""Faults of Windows, macOS and older Linux that can be staged here. test_windows.py has more."""

import errno
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import toy
from packaging.requirements import Requirement

from grader.base import extras, files
from grader.course.course import Course
from grader.intake.submission import prepare
from grader.mail import server
from grader.practice.command import python_command
from grader.sandbox.launcher import host_command

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", ["aux.py", "nul", "data/COM1.txt", "con .py", "notes./a.txt"])
def test_a_name_that_windows_cannot_store_is_left_out(toy_course, name):
    exercise = Course.open(toy_course).exercise("shapes")
    upload = {"shapes.py": toy.RIGHT.encode(), name: b"x = 1", "auxiliary.py": b"x = 1"}
    assert set(prepare(exercise, upload).files) == {"shapes.py", "auxiliary.py"}


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    real, refusals = os.replace, [PermissionError(errno.EACCES, "in use")] * 2

    def held(source, target):
        if refusals:
            raise refusals.pop()
        real(source, target)

    draft, path = tmp_path / "draft", tmp_path / "report"
    draft.write_bytes(b"new")
    with monkeypatch.context() as windows:
        windows.setattr(os, "replace", held)
        windows.setattr(os, "name", "nt")
        files.replace_file(draft, path)
    assert path.read_bytes() == b"new"


def test_a_suggested_command_names_the_environments_python_not_the_base_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "orig_argv", ["/Library/Frameworks/Python.app/Python", "-m", "grader"])
    monkeypatch.setattr(sys, "executable", str(tmp_path / ".venv/bin/python"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    assert python_command(tmp_path).endswith(".venv/bin/python")


def test_a_mac_without_certificates_still_trusts_the_usual_authorities(tmp_path, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "nothing"))
    assert server._trust(None).get_ca_certs() == []
    monkeypatch.setattr(sys, "platform", "darwin")
    assert len(server._trust(None).get_ca_certs()) > 50


def test_suits_reach_a_pipe_as_themselves_whatever_the_code_page():
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment.pop("PYTHONIOENCODING", None)
    work = ROOT / "examples/otto_offbyone"
    command = [sys.executable, "-m", "grader", "grade", "poker_hand", work, "--no-locate"]
    assert "A♠".encode() in subprocess.run(command, env=environment, capture_output=True).stdout


def test_a_rename_between_scratch_folders_works_with_the_first_landlock(cli, toy_course, tmp_path):
    oldest = "from grader.sandbox import paths\npaths.landlock_version = lambda: 1\n"
    moving = "import os, pathlib\nos.makedirs('a/b'); open('a/b/x', 'w').close()\n"
    moving += "os.rename('a/b', 'c'); pathlib.Path('c/x').replace('y'); open('y')\n"
    files.write_tree(
        tmp_path, {"sitecustomize.py": oldest.encode(), "shapes.py": (moving + toy.RIGHT).encode()}
    )
    arguments = ("grade", "shapes", tmp_path / "shapes.py", "--course", toy_course)
    assert "10 / 10" in cli(*arguments, env={"PYTHONPATH": str(tmp_path)}).stdout


def staged(folder, code):
    """The environment of a Python that runs `code` first, and has too old a wasmtime."""
    old = {"wasmtime-47.0.1.dist-info/METADATA": b"Name: wasmtime\nVersion: 47.0.1\n"}
    files.write_tree(folder, old | {"sitecustomize.py": code.encode()})
    return {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize(
    ("system", "advice"), [("win_arm64", "x64 Python"), ("musllinux_1_2_x86_64", "Landlock")]
)
def test_a_system_without_wheels_is_told_what_works(cli, toy_course, tmp_path, system, advice):
    env = staged(tmp_path, f"import packaging.tags as t\nt.platform_tags = lambda: [{system!r}]")
    arguments = ("grade", "shapes", toy_course / "solutions/shapes/shapes.py")
    said = cli(*arguments, "--course", toy_course, "--sandbox", "wasm", env=env).stderr
    assert advice in said and "`check`" in said and "pip install" not in said


def test_the_advice_to_install_needs_no_checkout(toy_course, tmp_path):
    env = os.environ | staged(tmp_path, "")
    shutil.copytree(ROOT / "grader", tmp_path / "grader")
    arguments = ["grade", "shapes", toy_course / "solutions/shapes/shapes.py", "--sandbox", "wasm"]
    command = [sys.executable, "-m", "grader", *arguments, "--course", toy_course]
    said = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True).stderr.decode()
    words = shlex.split(said.partition("Run: ")[2].splitlines()[0])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert [*map(Requirement, words[4:])] == sorted(extras.needs("wasm"), key=lambda n: n.name)


def test_wasmtime_loads_in_a_python_for_another_processor():
    other = "ARM64" if platform.machine() == "x86_64" else "AMD64"
    command = host_command()
    command[command.index("-c") + 1] = (
        f"import platform, sys; platform.machine = lambda: {other!r}; "
        "sys.path += sys.argv[-2:]; import host"
    )
    assert subprocess.run(command, capture_output=True).stderr == b""


@pytest.mark.slow
def test_run_py_installs_the_rest_where_the_sandbox_has_no_wheels(tmp_path):
    for name in ("grader", "starter", "solutions", "datasets", "examples/term"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("run.py", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "none.txt").write_text("componentize-py<0", encoding="utf-8")
    env = os.environ | {"PIP_CONSTRAINT": str(tmp_path / "none.txt")}
    command = [sys.executable, "run.py", "grader", "list"]
    assert b"poker_hand" in subprocess.check_output(command, cwd=tmp_path, env=env)
    assert not list(tmp_path.glob(".venv/lib/*/site-packages/componentize_py"))


@pytest.mark.slow
def test_the_lowest_versions_that_the_sandbox_allows_work(tmp_path):
    lowest = [
        f"{need.name}=={bound.version}"
        for need in extras.needs("wasm")
        for bound in need.specifier
        if bound.operator == ">="
    ]
    venv.create(tmp_path / "env")
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "rest.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}", encoding="utf-8")
    subprocess.check_call([sys.executable, "-m", "pip", "install", "--target", packages, *lowest])
    test = "tests/sandbox/test_wasm.py::test_a_package_of_plain_python_can_be_read_and_not_changed"
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.check_call([tmp_path / "env/bin/python", "-m", "pytest", test], cwd=ROOT, env=env)
