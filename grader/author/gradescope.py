"""The Gradescope autograder zip. `grader.deliver.gradescope` is what runs inside it."""

import msgspec

from grader.author.packing import requirements, runner_files, template, zipped
from grader.deliver.gradescope import FILE, FORMAT, Autograder
from grader.exercise import Exercise
from grader.result import Feedback
from grader.settings import Settings

_SCRIPTS = ("setup.sh", "run_autograder")


def autograder_zip(exercise: Exercise, settings: Settings, feedback: Feedback) -> bytes:
    autograder = Autograder(FORMAT, exercise.name, feedback, settings.style, settings.git)
    files = {
        **{name: template(f"gradescope/{name}") for name in _SCRIPTS},
        FILE: msgspec.json.format(msgspec.json.encode(autograder)) + b"\n",
        "requirements.txt": requirements(exercise),
        **runner_files("runner"),
        **{f"course/{name}": data for name, data in exercise.course_files().items()},
    }
    return zipped(files, executable=_SCRIPTS)
