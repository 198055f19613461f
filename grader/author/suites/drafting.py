"""The files of a new exercise, from what was found out about the instructor's folder."""

import math
import posixpath
import re
from collections.abc import Mapping
from typing import Any

import msgspec
import tomlkit
from msgspec.structs import replace

from grader.author.suites.layouts import Layout
from grader.author.suites.notebook_starters import starter_notebook
from grader.author.suites.recognising import text_of, without_starter_mark
from grader.author.suites.starters import is_script, parsed, public_names
from grader.author.suites.surveying import Survey
from grader.base.cells import is_notebook
from grader.base.ipynb import notebook_name
from grader.course.exercise import FORMAT
from grader.course.stubs import docstrings
from grader.intake.choosing import read_source
from grader.sandbox.limits import Limits
from grader.scores.result import Points
from grader.text import listed

EXAMPLES = "checks/test_examples.py"
_EXAMPLE_CHECK = """

@check(points=1, category="Examples")
def {id}(student):
    {title!r}
    student.doctest({name!r})
"""
_HANDOUT = re.compile(
    r"(?i)(docs?/)?(readme|instructions?|handout|assignment|task|problem|description|spec)"
    r"\.(md|txt|rst)"
)
_CALL_SECONDS = 10
_ROOM = 5  # a student's code may take this many times what the solution takes
_COMMENTS = {
    "given": "what students' code can use",
    "public_checks": "students get these",
    "style": "true deducts points for style, as course.toml says",
    "git_credit": "true gives the credit for handing in through Git",
}


def example_id(name: str) -> str:
    return "test_examples_of_" + re.sub(r"\W", "_", name)


def title_of(name: str) -> str:
    return re.sub("[-_]+", " ", name).strip().capitalize()


def as_toml(fields: Mapping[str, Any]) -> str:
    """An exercise.toml of those fields that are not None."""
    document: Any = tomlkit.parse(tomlkit.dumps({k: v for k, v in fields.items() if v is not None}))
    for key, comment in _COMMENTS.items():
        document.item(key).comment(comment)
    return tomlkit.dumps(document)


def _is_document(name: str) -> bool:
    return bool(_HANDOUT.fullmatch(name) or re.fullmatch(r"(docs?/)?[^/]*\.(md|pdf|docx)", name))


class Draft:
    def __init__(
        self,
        name: str,
        original: Mapping[str, bytes],
        layout: Layout,
        found: Survey,
        notebooks: Mapping[str, bytes] | None = None,  # as `notebooks_in` gives them
    ) -> None:
        self._notebooks = notebooks or {}
        self._title = title_of(name)
        self._original, self._layout, self._found = original, layout, found
        self.packages = found.packages
        used = {*found.submit, *found.given, *(name for _, name in layout.run.read)}
        self._documents = sorted(
            (n for n in layout.files if _is_document(n) and (n not in used or n == "README.md")),
            key=lambda name: (not name.casefold().startswith("readme"), name),
        )
        texts = (n for n in self._documents if _HANDOUT.fullmatch(n) and n not in found.submit)
        self.handout = next(texts, "")
        self.public_checks: tuple[str, ...] = ()  # of the ordinary tests, with their helpers
        self.crossing_seconds = 0.0  # that the judge spends on the solution's messages
        files, run = layout.files, layout.run
        code = [file for file in found.submit if file.endswith(".py")]
        self._sources = {self._place(file): read_source(files[file])[0] for file in code}
        trees = {file: parsed(file, source) for file, source in self._sources.items()}
        test_files = [name.removeprefix("checks/") for name in layout.suite.files]
        users = [name for name in (*test_files, *found.for_tests) if name not in found.submit]
        self._public = public_names(trees, "\n".join(text_of(files, name) for name in users))
        # Such a solution may load only once the tests have put a mock in place of `turtle`, say.
        fakes = any(re.search(rb"sys.modules.*Mock", files[name]) for name in users)
        self._scripts = [
            self._place(file)
            for file in code
            if is_script(trees[self._place(file)]) or (users and file not in run.imported) or fakes
        ]
        # With no tests but the solution's own examples, each docstring is a public check.
        self._examples = "" if users else "".join(self._example_checks())
        read = {name for _, name in run.read} | set(run.imported)
        self._copies = {
            source: self._place(place)
            for place, source in layout.sources.items()
            if place in found.submit and (source in read or source in found.for_tests)
        }

    def files(self) -> dict[str, bytes]:
        found, files = self._found, self._layout.files
        moved = {
            n
            for n in (*found.submit, *found.given)
            if n.removeprefix(f"{found.root}/") == self._place(n)
        }
        moved |= {source for place, source in self._layout.sources.items() if place in moved}
        written = {f"checks/{name}": data for name, data in files.items() if name not in moved}
        written |= {self._place(name): files[name] for name in found.submit + found.given}
        written |= {name: text.encode("utf-8") for name, text in self._sources.items()}
        own, places = self.own_starter(), map(self._place, found.submit)
        hand_in = listed(f"`{notebook_name(n) if notebook_name(n) in own else n}`" for n in places)
        handout = f"# {self._title}\n\nFill in {hand_in}, and hand that in.\n".encode()
        written["README.md"] = files[self.handout] if self.handout else handout
        if self._examples:
            written[EXAMPLES] = f"from grader import check\n{self._examples}".encode()
        return written

    def about_the_handout(self) -> str:
        text = f"The handout is a copy of your {self.handout}."
        if not self.handout:
            text = "The handout, README.md, only names the files to hand in. Write the task there."
        if others := [name for name in self._documents if name != self.handout]:
            text += f" Students do not get {listed(others)}, unless you copy that to the starter."
        if any(self._solution_notebook(f) and not self._own(f) for f in self._found.submit):
            text += (
                " The starter notebook has your solution's text cells. Take out any answer in "
                "them, and put back any code that students should get."
            )
        return text

    def own_starter(self) -> dict[str, bytes]:
        """The files to hand in that students do not get as plain stubs."""
        found: dict[str, bytes] = {}
        for file in self._found.submit:
            place = self._place(file)
            if own := self._own(file):
                found |= own
            elif notebook := self._solution_notebook(file):
                made = starter_notebook(place, notebook, self._sources[place], self._public[place])
                found[notebook_name(place)] = made
        return found

    def _own(self, file: str) -> dict[str, bytes]:
        """The instructor's version for students, if there is one."""
        original, place = self._original, self._place(file)
        blanks = [n for n in {**original, **self._notebooks} if without_starter_mark(n) != n]
        base = posixpath.basename(file)
        twins = [n for n in blanks if f"/{without_starter_mark(n)}".endswith(f"/{file}")]
        twins += [n for n in blanks if posixpath.basename(without_starter_mark(n)) == base]
        for name in (file, *twins):
            if name in original and original[name] == self._layout.files[file]:
                continue
            if name in self._notebooks and (name != file or file in self._layout.sources):
                return {notebook_name(place): self._notebooks[name]}
            if name in original:
                return {place: original[name]}
        return {}

    def _solution_notebook(self, file: str) -> bytes | None:
        is_made = is_notebook(self._layout.files[file])
        return self._notebooks.get(self._layout.sources.get(file, file)) if is_made else None

    def manifest(
        self, order: int, categories: Mapping[str, Points], left_out: dict[str, str]
    ) -> str:
        found, suite = self._found, self._layout.suite
        if self._examples:
            suite = replace(suite, files=(), own_checks=(EXAMPLES,))
        files = self.files()
        named = (n for n in files if re.fullmatch(r"checks/test_[^/]*\.py", n))
        not_run = tuple(name for name in named if name not in (*suite.files, *suite.own_checks))
        suite = replace(suite, root=found.root, copies=self._copies, not_run=not_run)
        suite = replace(suite, unsure=tuple(found.unsure))
        fields: dict[str, Any] = {
            "format": FORMAT,
            "title": self._title,
            "order": order,
            "submit": [*map(self._place, found.submit)],
            "scripts": self._scripts or None,
            "given": [*map(self._place, found.given)],
            "replaceable": [*map(self._place, found.replaceable)] or None,
            "packages": self.packages or None,
            "public_checks": [*suite.own_checks, *(n for n in self.public_checks if n in files)],
            "style": False,
            "git_credit": False,
            "categories": dict(categories),
            "limits": self._limits(),
            "suite": {"runner": suite.runner}
            | msgspec.to_builtins(replace(suite, left_out=left_out)),
            "starter": {
                file: {key: names for key, names in msgspec.to_builtins(public).items() if names}
                for file, public in self._public.items()
            },
        }
        return as_toml(fields)

    def _limits(self) -> dict[str, int]:
        """They follow the solution's own time and memory."""
        run, usual = self._layout.run, Limits()
        seconds = [test.seconds for test in run.tests.values()]
        outside = run.seconds - sum(seconds)  # imports, and setting up a class
        call = max(
            _CALL_SECONDS,
            _ROOM * max([*seconds, outside / max(len(self._layout.suite.commands), 1)]),
        )
        wanted = {
            "call_seconds": max(call, 2 * self.crossing_seconds),
            "import_seconds": _ROOM * outside if outside > 2 else 0,
            "check_seconds": 2 * call,
            "total_seconds": _ROOM * max(2 * run.seconds, self.crossing_seconds),
            "memory_mb": 1024 + 4 * run.megabytes if self.packages else 3 * run.megabytes,
            "scratch_mb": 8
            + 3 * sum(len(self._layout.files[n]) for n in self._found.given) / 2**20,
        }
        return {name: math.ceil(n) for name, n in wanted.items() if n > getattr(usual, name)}

    def _place(self, name: str) -> str:
        """Where a file lies in a student's folder."""
        found = self._found
        folders = [
            found.root,
            *(found.folders if name in found.given and name[-3:] == ".py" else ()),
        ]
        return next((name[len(f) + 1 :] for f in folders if name.startswith(f"{f}/")), name)

    def _example_checks(self) -> list[str]:
        names = [
            name or file
            for file, source in self._sources.items()
            for name, text in docstrings(source).items()
            if ">>> " in text and not re.search(r"\._(?!_)", name)
        ]
        return [
            _EXAMPLE_CHECK.format(
                id=example_id(name), title=f"The examples of {name} work.", name=name
            )
            for name in dict.fromkeys(names)
        ]
