"""The Gradescope autograder zip. `grader.cli.gradescope` is what runs inside it."""

import msgspec

from grader.author.packing import GRADESCOPE_RUNNER, requirements, runner_files, template, zipped
from grader.course.autograder import FILE, FORMAT, Autograder
from grader.course.exercise import Exercise
from grader.course.settings import Settings
from grader.scores.hiding import FeedbackRule

_SCRIPTS = ("setup.sh", "run_autograder")


def autograder_zip(
    exercise: Exercise, settings: Settings, feedback: FeedbackRule, late: bool
) -> bytes:
    autograder = Autograder(
        *(FORMAT, exercise.name, feedback, settings.style),
        git=settings.git_for(exercise),
        slips=settings.slips,
        overrides=exercise.overrides,
        late=settings.late if late else None,
        timezone=settings.rules(exercise).timezone,
    )
    files = {
        **{name: template(f"gradescope/{name}") for name in _SCRIPTS},
        FILE: msgspec.json.format(msgspec.json.encode(autograder)) + b"\n",
        "requirements.txt": requirements(GRADESCOPE_RUNNER, exercise),
        **runner_files(GRADESCOPE_RUNNER, "runner"),
        **{f"course/{name}": data for name, data in exercise.course_files().items()},
    }
    return zipped(files, executable=_SCRIPTS)
