"""Runs the checks: `python -m grader check`. There is no need to read or change this file.

In a student's bundle this is `grader.py`, and the grader itself lies in `.grader` beside it.
The first run installs the packages that it needs into `.venv`, and nowhere else.
"""

# An old Python 3 must get as far as the message that it is too old, so use no new syntax here.
import os
import sys

FILE = os.path.realpath(__file__)
FOLDER = os.path.dirname(FILE)
RUNNER = os.path.join(FOLDER, ".grader")
REQUIREMENTS = os.path.join(RUNNER, "requirements.txt")
VENV = os.path.join(FOLDER, ".venv")
PYTHON = os.path.join(VENV, *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python")))
COMMANDS = ("check", "hint", "submit")


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("The checks need Python 3.10 or later: https://www.python.org/downloads/")
    if not os.path.isfile(REQUIREMENTS):
        sys.exit(
            "The hidden folder .grader is missing. Unpack the whole zip again, into a new folder, "
            "and copy your work there."
        )
    # A file of the student's, such as random.py, must not stand in for one of Python's.
    sys.path[:] = [RUNNER, *(entry for entry in sys.path if os.path.realpath(entry) != FOLDER)]
    from grader.practice.command import VARIABLE, python_command, quoted

    is_here = os.path.samefile(".", FOLDER)
    program = " ".join([python_command(), "-m grader" if is_here else quoted(FILE)])
    program = os.environ.setdefault(VARIABLE, program)
    if not has_packages():
        if not (os.path.isdir(VENV) and os.path.samefile(sys.prefix, VENV)):
            sys.exit(run_in_venv())
        install_packages()
    run(program, sys.argv[1:] or ["check"])


def has_packages() -> bool:
    from importlib import metadata

    try:
        from packaging.requirements import Requirement

        with open(REQUIREMENTS, encoding="utf-8") as lines:
            return all(
                need.specifier.contains(metadata.version(need.name), prereleases=True)
                for need in map(Requirement, lines.read().splitlines())
                if not need.marker or need.marker.evaluate()
            )
    except ImportError:
        return False


def run_in_venv() -> int:
    import contextlib
    import subprocess
    import venv

    probe = (
        "import os, sys; assert sys.version_info >= (3, 10) and os.path.samefile(sys.prefix, '.')"
    )
    if not works(PYTHON, "-I", "-c", probe):
        try:  # there is none yet, or it came along from another computer
            venv.create(VENV, clear=True, symlinks=os.name != "nt")
            with open(os.path.join(VENV, ".gitignore"), "w", encoding="utf-8") as file:
                file.write("*\n")
        except (OSError, ValueError) as error:
            sys.exit(
                "Cannot set up .venv: " + str(error) + "\n"
                "Move this folder to a place of your own, such as Documents, and try again."
            )
    command = [PYTHON, FILE, *sys.argv[1:]]
    if os.name != "nt":
        os.execv(PYTHON, command)
    child = subprocess.Popen(command)
    while True:
        with contextlib.suppress(KeyboardInterrupt):  # the child gets it too, and decides
            return child.wait()


def install_packages() -> None:
    import importlib
    import subprocess

    sys.stderr.write("First run: installing what the checks need into .venv. Give it a minute.\n")
    if not (works(PYTHON, "-m", "pip", "--version") or works(PYTHON, "-m", "ensurepip")):
        sys.exit(
            "This Python cannot install packages. On Debian or Ubuntu, run "
            "`sudo apt install python3-venv`, and then try again."
        )
    options = ["--quiet", "--disable-pip-version-check", "--no-user", "-r", REQUIREMENTS]
    if subprocess.call([PYTHON, "-m", "pip", "install", *options], cwd=VENV, stdout=sys.stderr):
        sys.exit("The packages could not be installed. Are you online? Then try again.")
    importlib.invalidate_caches()


def works(*command: str) -> bool:
    import subprocess

    try:
        return subprocess.run(command, cwd=VENV, capture_output=True).returncode == 0
    except OSError:
        return False


def run(program: str, arguments: "list[str]") -> None:
    """Run the grader's own command line, cut down to what works without the course."""
    from grader import cli

    known = {name: text for section in cli.SECTIONS.values() for name, text in section.items()}
    if arguments[0] in known and arguments[0] not in COMMANDS:
        sys.stderr.write(
            "`" + arguments[0] + "` needs the whole course. This folder holds one exercise, "
            "ready to work on: read README.md, and run `" + program + " check`.\n"
        )
        sys.exit(2)
    cli.SECTIONS.clear()
    cli.SECTIONS["Commands"] = {name: known[name] for name in COMMANDS}
    defaults = {name: {"path": FOLDER} for name in COMMANDS}
    cli.main(arguments, prog_name=program, default_map=defaults)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
