"""The student bundle: what is in it, what is not, and following its README."""

import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import toy

from grader.author.bundle import student_bundle
from grader.author.packing import zipped
from grader.base.errors import UserError
from grader.base.files import read_tree, write_tree
from grader.course.course import Course
from grader.course.settings import Settings

COURSE = Course.open()
ROOT = Path(__file__).resolve().parents[2]


def members(data, prefix=""):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            yield prefix + name, (content := archive.read(name))
            if content.startswith(b"\x1f\x8b"):
                yield f"{prefix}{name}/", gzip.decompress(content)
            elif zipfile.is_zipfile(io.BytesIO(content)):
                yield from members(content, f"{prefix}{name}/")


def unpack(data, folder):
    zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
    return folder


def python(folder, *arguments):
    """This Python has the packages already, so the launcher installs nothing."""
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, encoding="utf-8"
    )


def toy_bundle(tmp_path, files=None, binary=None):
    course = toy.write_course(tmp_path / "course", files)
    write_tree(course / "solutions" / "shapes", binary or {})
    return student_bundle(Course.open(course).exercise("shapes"), Settings())


@pytest.mark.parametrize("name", COURSE.exercise_names())
def test_no_secret_is_in_a_bundle(name):
    exercise = COURSE.exercise(name)
    manifest = exercise.manifest
    files = dict(members(student_bundle(exercise, Settings())))
    assert not [n for n in files if re.search(r"bundled|solutions|correct/|\.toml|diagnoses", n)]
    starter = read_tree(exercise.starter_folder)
    assert {n for n in files if not n.startswith(".grader/")} == {*starter, "grader.py"}

    def lines(texts):
        return {line.strip() for text in texts for line in text.splitlines()}

    listed = [*exercise.given, *manifest.submit, *manifest.public_checks]
    public, everything = lines(files[n] for n in listed), lines(files.values())
    secrets = read_tree(exercise.folder)
    for known in (*listed, "README.md", "exercise.toml"):
        if known not in manifest.submit:
            secrets.pop(known, None)
    assert {"mistakes.toml", "diagnoses.json", *manifest.submit} < set(secrets)
    for secret, data in secrets.items():
        private = {line for line in lines([data]) - public if len(line) > 45}
        assert not {line for line in private & everything if b"import " not in line}, secret


@pytest.mark.parametrize(
    "copy",
    [
        {"data/old.py": toy.RIGHT.encode()},
        {"data/old.txt": toy.RIGHT.replace("\n", "\r\n").encode("utf-16")},
        {"data/all.zip": zipped({"in.zip": zipped({"a.py": toy.RIGHT.encode()})})},
        {"data/checks.gz": gzip.compress(toy.HIDDEN.encode())},
    ],
)
def test_a_secret_among_the_given_files_stops_the_release(tmp_path, copy):
    with pytest.raises(UserError, match="would give students most of"):
        toy_bundle(tmp_path, {"exercise.toml": 'given = ["data"]' + toy.MANIFEST}, copy)


def test_an_answer_in_the_handout_stops_the_release(cli, toy_course, tmp_path):
    toy.write_course(toy_course, {"README.md": "Like so:\n\n    return 2 * (width + height)\n"})
    done = cli("release", "shapes", "--to", tmp_path / "a.zip", "--course", toy_course)
    assert done.returncode == 2 and "return 2 * (width + height)" in done.stderr
    assert not (tmp_path / "a.zip").exists()


def test_a_bundle_with_an_earlier_answer_says_so(cli, toy_course, tmp_path):
    later = shutil.copytree(toy_course / "solutions/shapes", toy_course / "solutions/later")
    (later / "shapes.py").unlink()
    manifest = 'title = "L"\nsubmit = ["a.py"]\ngiven = ["../shapes/shapes.py"]\ncategories.A = 1'
    write_tree(later, {"exercise.toml": manifest.encode(), "a.py": b""})
    done = cli("release", "later", "--to", tmp_path / "a.zip", "--course", toy_course)
    assert "It holds the answer to shapes" in done.stdout, done.stderr


def test_the_same_course_gives_the_same_bytes_and_names_its_packages(tmp_path):
    files = {"exercise.toml": 'packages = ["numpy>=2"]' + toy.MANIFEST}
    bundle = toy_bundle(tmp_path / "a", files)
    assert bundle == toy_bundle(tmp_path / "b", files)
    needs = dict(members(bundle))[".grader/requirements.txt"].decode()
    assert "numpy>=2\n" in needs and "pytest-json-report==1.5.0\n" in needs
    assert not re.search("cards|calamine|dateparser|distributed|hypothesis|rich", needs)


def test_the_bundle_has_the_students_commands_and_explains_the_others(tmp_path):
    folder = unpack(toy_bundle(tmp_path), tmp_path / "unpacked")
    write_tree(folder, {"random.py": b"1 / 0", "json.py": b"1 / 0"})
    done = python(folder, "-m", "grader", "check")
    assert done.returncode == 1 and done.stdout.endswith(" -m grader hint\n")
    assert "Count the squares" in python(tmp_path, folder / "grader.py", "hint").stdout
    refused = python(folder, "-m", "grader", "start", "shapes")
    assert refused.returncode == 2 and "needs the whole course" in refused.stderr
    (tmp_path / "inbox" / "ann").mkdir(parents=True)
    handed = python(folder, "-m", "grader", "submit", "--inbox", "../inbox", "--student", "ann")
    assert "Handed in" in handed.stdout, handed.stderr
    shutil.rmtree(folder / ".grader")
    assert "Unpack the whole zip again" in python(folder, "-m", "grader").stderr


def test_the_whole_bundle_can_be_handed_in(cli, tmp_path):
    exercise = COURSE.exercise("bet")  # the student's own tests meet the bundle's conftest.py
    files = dict(members(student_bundle(exercise, Settings()))) | exercise.reference()
    files |= {".venv/pyvenv.cfg": b"", ".venv/lib/bet.py": b"import os"}
    (tmp_path / "all.zip").write_bytes(zipped({f"bet/{n}": data for n, data in files.items()}))
    result = json.loads(cli("grade", "bet", tmp_path / "all.zip", "--json").stdout)
    assert (result["score"], result["style"]) == (exercise.max_points, [])


@pytest.mark.slow
def test_following_each_readme_with_only_python(tmp_path):
    """The bundles come from an installed wheel, and run on a Python without any package."""
    site, bare = tmp_path / "site", tmp_path / "bare"
    pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT]
    assert python(tmp_path, *pip).returncode == 0
    assert python(tmp_path, "-m", "venv", "--without-pip", bare).returncode == 0
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "VIRTUAL"))}
    environment["PATH"] = str(bare / "bin")

    def shell(command):
        return subprocess.run(
            command, shell=True, cwd=folder, env=environment, capture_output=True, encoding="utf-8"
        )

    last = None
    for exercise in COURSE.exercises():
        to = tmp_path / f"{exercise.name}.zip"
        assert python(site, "-m", "grader", "release", exercise.name, "--to", to).returncode == 0
        from_wheel = dict(members(to.read_bytes()))
        from_checkout = dict(members(student_bundle(exercise, Settings())))
        assert list(from_wheel) == list(from_checkout)
        assert from_wheel[".grader/requirements.txt"] == from_checkout[".grader/requirements.txt"]
        folder = unpack(to.read_bytes(), tmp_path / f"{exercise.name} d'été")
        if last:  # one real installation is enough
            (last / ".venv").rename(folder / ".venv")
        readme = (folder / "README.md").read_text(encoding="utf-8")
        [command] = re.search(r"(?s)```sh\n(.*?)```", readme)[1].splitlines()

        first = shell(command)
        assert first.returncode == 1 and "not implemented yet" in first.stdout, first.stderr
        assert first.stdout.endswith("hint: python3 -m grader hint\n")
        assert ("First run" in first.stderr) == (last is None)
        write_tree(folder, exercise.reference())
        second = shell(command)
        assert second.returncode == 0 and "public checks passed" in second.stdout
        assert "Style" not in second.stdout and "NOTE" not in second.stdout
        assert shell(".venv/bin/python -m pytest").returncode == 0
        assert shell(f"python3 -m doctest {exercise.solution_files[0]}").returncode == 0
        last = folder


def test_a_bundle_holds_only_what_its_commands_import(tmp_path):
    runner = unpack(toy_bundle(tmp_path), tmp_path / "unpacked") / ".grader"
    packages = {path.name for path in (runner / "grader").iterdir() if path.is_dir()}
    assert not packages & {"author", "classroom", "lms", "mail", "record", "robot"}
    modules = [".".join(p.relative_to(runner).with_suffix("").parts) for p in runner.rglob("*.py")]
    load = f"import sys; [__import__(name) for name in {modules}]; print(*sys.modules)"
    loaded = python(runner, "-c", load)
    assert loaded.returncode == 0, loaded.stderr
    assert not {"dateparser", "rich", "sqlite3", "smtplib"} & set(loaded.stdout.split())
