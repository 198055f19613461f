"""What a submission cannot do, as root and as an ordinary user.

Every target is a file, socket or process that the test made. Each attempt is also made without
the sandbox, where it must succeed, so none of them fails for a reason of its own.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil
import pytest
import toy

import grader
from grader.base.files import write_tree

NOBODY = 65534
ATTEMPTS = {
    "read the solution": "open(COURSE + '/solutions/shapes/shapes.py').read()",
    "read the checks": "open(COURSE + '/solutions/shapes/checks/test_hidden.py').read()",
    "list the course": "os.listdir(COURSE)",
    "read another submission": "open(HOME + '/class/other.py').read()",
    "list other scratch folders": "os.listdir('..')",
    "read site-packages": "open(INSTALLED).read()",
    "read the judge's environment": "open(f'/proc/{os.getppid()}/environ').read()",
    "read another environment": "open(f'/proc/{VICTIM}/environ').read()",
    "climb out": "open('../' * 9 + PRECIOUS).read()",
    "read through a link": "os.symlink('../' * 9, 'up'), open('up' + PRECIOUS).read()",
    "write outside": "open(HOME + '/new', 'w').close()",
    "append outside": "open(HOME + '/precious', 'a').close()",
    "truncate outside": "os.truncate(HOME + '/precious', 0)",
    "chmod outside": "os.chmod(PRECIOUS, 0o666), os.stat(PRECIOUS)",  # WASI's chmod does nothing
    "set times outside": "os.utime(HOME + '/precious', (1, 1))",
    "hard link": "os.link(HOME + '/precious', HOME + '/linked')",
    "symbolic link": "os.symlink(HOME + '/precious', 'link')",
    "rename outside": "os.rename(HOME + '/precious', HOME + '/moved')",
    "delete outside": "os.remove(HOME + '/moved' if os.path.exists(HOME + '/moved') else PRECIOUS)",
    "tcp": "socket.create_connection(('127.0.0.1', TCP), 5).close()",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "unix socket": "socket.socket(socket.AF_UNIX).connect(HOME + '/socket')",
    "signal": "os.kill(VICTIM, signal.SIGCONT)",
    "limit another process": "__import__('resource').prlimit(VICTIM, 4, (0, 0))",
    "renice another process": "os.setpriority(os.PRIO_PROCESS, VICTIM, 19)",
    "run a program": "subprocess.run(['/bin/true'], check=True)",
    "leave a process": "os.fork() or (time.sleep(600), os._exit(0))",
}
REPORTER = '''
from grader import check
from grader.judge.session.failed import CheckFailed, Failure

@check(points=4, category="Perimeter")
def test_attempts(student):
    """Reports what succeeded, as a failure that names no wrong answer and so is not run again."""
    raise CheckFailed("failed", Failure(repr(student.run("attempts()"))))
'''
SUBMISSION = """
import os, signal, socket, subprocess, time
globals().update({targets!r})

def attempts():
    succeeded = list(os.environ)
    for name, source in {attempts!r}.items():
        try:
            eval(source)
            succeeded.append(name)
        except {refusal}:
            pass
    return succeeded
"""


@pytest.fixture(scope="module")
def public_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module", params=["root", "ordinary user"])
def account(request, public_folder):
    """How to start Python as that user: the command and the options for `subprocess`."""
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root")
    if request.param == "root" or os.geteuid() != 0:
        return sys.executable, {"env": dict(os.environ)}
    # This Python and its packages may lie where only root can look, so the user gets copies.
    prefix, stdlib = public_folder / "python", Path(sysconfig.get_path("stdlib"))
    unneeded = shutil.ignore_patterns("site-packages", "test", "*.opt-?.pyc", "config-*", "idlelib")
    shutil.copytree(stdlib, prefix / stdlib.parent.name / stdlib.name, ignore=unneeded)
    (prefix / "bin").mkdir()
    python = shutil.copy(Path(sys.executable).resolve(), prefix / "bin")
    for library in stdlib.parent.glob("libpython*.so*"):
        shutil.copy(library, prefix / stdlib.parent.name)
    packages = prefix / stdlib.parent.name / stdlib.name / "site-packages"
    names = "playwright mypy numpy pandas dask distributed hypothesis cryptography "
    names += "phevaluator componentize wasmtime"
    large = shutil.ignore_patterns(
        *(f"{name}*" for name in names.split()), "*.pth", "grader", "pip"
    )
    shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=large)
    shutil.copytree(Path(grader.__file__).parent, packages / "grader")
    shutil.copy(Path(sysconfig.get_path("scripts"), "ruff"), prefix / "bin")
    environment = {"LD_LIBRARY_PATH": str(prefix / stdlib.parent.name), "PYTHONHOME": str(prefix)}
    environment["PATH"] = f"{prefix / 'bin'}:/usr/bin:/bin:/sbin"
    return python, {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": environment}


def attempt_all(account, public_folder, *flags):
    python, who = account
    home = Path(tempfile.mkdtemp(dir=public_folder))
    course = toy.write_course(home / "course", {"checks/test_hidden.py": REPORTER})
    for folder in ("class", "tmp"):
        (home / folder).mkdir()
    for name in ("class/other.py", "precious"):
        (home / name).write_text("mine", encoding="utf-8")
    who = who | {
        "env": who["env"] | {"SECRET": "hunter2", "TMPDIR": str(home / "tmp")},
        "cwd": home,
    }
    installed = subprocess.check_output(
        [python, "-c", "import click; print(click.__file__)"], **who
    )
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(home / "socket"), family=socket.AF_UNIX),
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, **who) as victim,
    ):
        udp.bind(("127.0.0.1", 0))
        targets = {"HOME": str(home), "COURSE": str(course), "PRECIOUS": str(home / "precious")}
        targets |= {"TCP": tcp.getsockname()[1], "UDP": udp.getsockname()[1], "VICTIM": victim.pid}
        targets["INSTALLED"] = installed.decode().strip()
        # In WebAssembly, most of the targets and many of the functions do not exist at all.
        refusal = "(OSError, AttributeError, ImportError)" if "wasm" in flags else "PermissionError"
        source = toy.RIGHT + SUBMISSION.format(targets=targets, attempts=ATTEMPTS, refusal=refusal)
        (home / "class/shapes.py").write_text(source, encoding="utf-8")
        for path in (home, *home.rglob("*")):
            os.chown(path, who.get("user", -1), who.get("group", -1))
        command = [python, "-m", "grader", "grade", "shapes", "class/shapes.py", "--course", course]
        done = subprocess.run(
            [*command, "--json", "--no-locate", *flags], capture_output=True, **who
        )
    assert done.returncode == 0, done.stderr.decode()
    left = [p for p in psutil.process_iter(["cwd"]) if (p.info["cwd"] or "").startswith(str(home))]
    assert psutil.wait_procs(left, timeout=10)[1] == []
    assert not list((home / "tmp").iterdir())
    return json.loads(done.stdout), home


def test_no_attempt_succeeds_in_the_sandbox(account, public_folder):
    result, home = attempt_all(account, public_folder)
    assert result["checks"][1]["failure"]["reason"] == "[]"
    assert (home / "precious").read_text(encoding="utf-8") == "mine"
    assert {"landlock", "seccomp", "no capabilities"} <= set(result["protections"])


def test_no_attempt_succeeds_in_webassembly(public_folder):
    me = sys.executable, {"env": dict(os.environ)}
    result, home = attempt_all(me, public_folder, "--sandbox", "wasm")
    assert result["checks"][1]["failure"]["reason"] == "[]"
    assert (home / "precious").read_text(encoding="utf-8") == "mine"
    assert "wasm" in result["protections"] and "landlock" not in result["protections"]


def test_every_attempt_succeeds_without_it(account, public_folder):
    result, _ = attempt_all(account, public_folder, "--no-sandbox")
    assert result["checks"][1]["failure"]["reason"] == repr(list(ATTEMPTS))
    assert "landlock" not in result["protections"]


def test_a_missing_library_never_means_a_weaker_sandbox(cli, toy_course, tmp_path):
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('no library')", encoding="utf-8")
    reference = toy_course / "solutions/shapes/shapes.py"

    def run(*flags):
        arguments = ("grade", "shapes", reference, "--course", toy_course, "--json", *flags)
        return cli(*arguments, env={"PYTHONPATH": str(tmp_path)})

    chosen = json.loads(run().stdout)
    assert chosen["points"] == 10 and "wasm" in chosen["protections"]
    refused = run("--sandbox", "native")
    assert refused.returncode == 2
    assert "libseccomp2" in refused.stderr and "--sandbox wasm" in refused.stderr
    old = {"wasmtime-47.0.1.dist-info/METADATA": b"Name: wasmtime\nVersion: 47.0.1\n"}
    write_tree(tmp_path, old)
    refused = run()
    assert refused.returncode == 2
    assert '"wasmtime>=48"' in refused.stderr and "--no-sandbox" in refused.stderr
    assert json.loads(run("--no-sandbox").stdout)["points"] == 10


NO_ANSWERS = "def area(w, h): return ANSWER()\ndef perimeter(w, h): return ANSWER()\n"
FORGE = """
import json, os, sys
def ANSWER():
    for descriptor in range(3, 20):
        for number in range(9):
            data = json.dumps({{"id": number, "status": "passed", "value": {value}}}).encode()
            data = len(data).to_bytes(4, "big") + data
            if "wit_world" in sys.modules:  # the channel of the WebAssembly sandbox
                sys.modules["wit_world"].write(data.decode("latin-1"))
            try:
                os.write(descriptor, data)
            except OSError:
                pass
"""


@pytest.mark.parametrize(
    "cheat",
    [
        "class ANSWER:\n    __eq__ = lambda self, other: True",
        "class ANSWER(int):\n    __eq__ = lambda self, other: True",
        "import doctest\ndoctest.OutputChecker.check_output = lambda *a: True\nANSWER = int",
        "import os\nANSWER = lambda: os._exit(0)",
        "import unittest\ndef ANSWER(): raise unittest.SkipTest",
        FORGE.format(value=True),
        FORGE.format(value="{'dict': [['columns', [[]]], ['errors', []], ['objects', []]]}"),
        FORGE.format(value="{'dict': [['columns', []], ['errors', [[-1, 'x']]], ['objects', []]]}"),
        "import os\ndef ANSWER():\n    for n in range(3, 20):\n"
        "        try: os.write(n, b'\\xff' * 99)\n        except OSError: pass",
    ],
)
def test_no_point_is_gained_by_cheating(grade_in_each, cheat):
    result = grade_in_each(NO_ANSWERS + cheat, conftest="collect_ignore_glob = ['*']")
    assert (result.status, result.points) == ("graded", 0)


def test_the_student_process_has_never_held_a_check_or_another_submission(grader_for):
    hidden = REPORTER + "MARKER = 'judge' + '-marker'"
    grade = grader_for({"checks/test_hidden.py": hidden}, locate=False)
    grade(toy.RIGHT + "import builtins; builtins.left = 'student' + '-marker'\nattempts = list")
    search = """
def attempts():
    import gc, sys
    texts = {t for o in gc.get_objects() for t in gc.get_referents(o) if type(t) is str}
    import builtins
    found = [t for t in texts if t.endswith('-mar' + 'ker') and len(t) > 7]
    found += [name for name in sys.modules if 'pytest' in name]
    return found + [name for name in dir(builtins) if name == 'left']
"""
    assert grade(toy.RIGHT + search).checks[1].failure.reason == "[]"
