"""What otter, nbgrader and ok have in common: a notebook, with tests among its cells."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.author.importers.draft import Assignment, Files, Test
from grader.author.importers.folders import as_code, code_in_use, only_to_look_at
from grader.author.importers.notebooks import Notebook
from grader.author.importers.placing import Placing
from grader.course.notebook.restoring import with_landmarks
from grader.course.suite import Cells

_CELL_SECONDS = 30


class Work:
    """One notebook to hand in, as the instructor solved it and as students get it."""

    def __init__(self, solution: Notebook, starter: Notebook, cells: Cells, support: Files) -> None:
        name = posixpath.basename(solution.name)
        self.solution, self.starter = solution._replace(name=name), starter._replace(name=name)
        self.file = as_code(name)
        self.cells = cells = cells if cells.ids else with_landmarks(cells, self.starter.cells)
        self.code, self.notes, self.written = self.solution.as_python(cells)
        blank, _, self.written_in_starter = self.starter.as_python(cells)
        self.placing = Placing(self.file, self.code, blank, support, cells.locked.values())

    def handed_in(self, work: Files) -> bytes:
        """The notebook of a student whose code is `work`."""
        return self.solution.with_code(work[self.file], self.code).saved()


@dataclass(frozen=True)
class Beside:
    for_students: Files
    for_tests: Files


def assignment(
    grader: str, works: Sequence[Work], tests: Sequence[Test], beside: Beside
) -> Assignment:
    solution = {work.file: work.code for work in works}
    given = dict(beside.for_students)
    for work in works:  # what `%%writefile` makes is the student's work, or else is given
        for name, text in work.written.items():
            is_given = work.written_in_starter.get(name) == text
            solution |= {} if is_given else {name: text}
            given = {n: d for n, d in given.items() if n != name}
            given |= {name: text.encode("utf-8")} if is_given else {}
    given = {name: data for name, data in given.items() if name not in solution}
    files = {name: text.encode("utf-8") for name, text in solution.items()}
    pictures = only_to_look_at(given, code_in_use(files, tests, given))
    # A test that needs one of the files which students lack cannot be theirs to run.
    secret = [posixpath.basename(name).removesuffix(".py").encode() for name in beside.for_tests]
    tests = [
        replace(test, is_public=False, files={**test.files, **beside.for_tests})
        if any(word in data for word in secret for data in test.files.values())
        else test
        for test in tests
    ]
    return Assignment(
        grader,
        files,
        tests,
        starter={work.starter.name: work.starter.saved() for work in works} | pictures,
        given={name: data for name, data in given.items() if name not in pictures},
        scripts=[work.file for work in works],
        cells={work.file: work.cells for work in works},
        call_seconds=_CELL_SECONDS,
        notes=[note for work in works for note in work.notes],
    )
