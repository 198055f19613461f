"""A test's `eval`, `exec` and doctests. Whatever may be the student's text runs in the sandbox."""

import ast
import doctest
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NoReturn

from grader.course.stubs import docstrings
from grader.judge.bridge.link import Link
from grader.judge.bridge.standins import StudentModule, is_stand_in
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.workfolder import WorkFolder
from grader.sandbox.inside.unpatched import BUILTINS

__builtins__ = BUILTINS

Scopes = tuple[dict[str, Any], Any]


class Evaluating:
    """Each method takes the real function, and the frame that is calling it."""

    def __init__(
        self,
        link: Link,
        folder: WorkFolder,
        imports: StudentImports,
        refuse: Callable[[str], NoReturn],
    ) -> None:
        self._link, self._folder, self._imports, self._refuse = link, folder, imports, refuse
        self._sources: dict[CodeType, str | None] = {}  # of what tests have compiled; None: trusted

    def compile(self, real: Any, caller: FrameType, source: Any, *values: Any, **named: Any) -> Any:
        if len(values) < 4:  # or it would inherit this file's __future__ imports
            named.setdefault("dont_inherit", True)
        code = real(source, *values, **named)
        if isinstance(code, CodeType) and self._is_a_test(caller):
            text = ast.unparse(source) if isinstance(source, ast.AST) else _as_text(source)
            self._sources[code] = None if _is_written_in(caller, source) else text
        return code

    def eval(self, real: Any, caller: FrameType, source: Any, *given: Any, **named: Any) -> Any:
        """A text that the test does not spell out may be the student's, as in `eval(repr(x))`."""
        scopes = _scopes(caller, given, named)
        if (text := self._doubtful_text(caller, source)) is None:
            return real(source, *scopes)
        words = {name: value for scope in scopes for name, value in scope.items() if name in text}
        used = {node.id for node in ast.walk(ast.parse(text.strip())) if isinstance(node, ast.Name)}
        # The test's variables may hold what it expects. It gives only those that it passes itself.
        is_own_scope = scopes[0] is not caller.f_globals
        names = ((n, v) for n, v in words.items() if n in used and (is_own_scope or is_stand_in(v)))
        return self._link.ask("eval", text, tuple(names))

    def exec(self, real: Any, caller: FrameType, source: Any, *given: Any, **named: Any) -> Any:
        scopes = _scopes(caller, given, named)
        text, link = self._doubtful_text(caller, source), self._link
        file, is_unchanged = self._origin(text) if text is not None else ("", True)
        if text is None or (is_unchanged and not file):
            return real(source, *scopes, **named)
        if file:
            link.lines.runs_file(file, scopes[0].get("__name__") == "__main__", scopes[0])
        else:
            link.lines.add(text)
            link.lines.can_repeat = False
        if scopes[0] is caller.f_globals:  # which holds the test's own names, and must keep them
            passed = (name for name in ("__name__", "input", "print") if name in scopes[0])
            names = {name: scopes[0][name] for name in passed} | {"__file__": ""}
            link.ask("exec", None if is_unchanged else text, file, names)
            kept = self._imports.exported(file) if file else names.keys() - scopes[0].keys()
            for name in (name for name in kept if name in names and not name.startswith("__")):
                scopes[1][name] = names[name]
            return None
        names = scopes[0]
        for name in [n for n in names if n.startswith("__") and type(names[n]) is not str]:
            del names[name]
        if scopes[1] is not names:
            names.update(scopes[1])
        link.ask("exec", None if is_unchanged else text, file, names)
        if scopes[1] is not names:
            scopes[1].update(names)
        return None

    def find_doctests(
        self, real: Any, caller: FrameType, finder: Any, owner: Any, *values: Any, **named: Any
    ) -> Any:
        """The examples in the instructor's docstrings. The student's would run in the judge."""
        if not is_stand_in(owner):
            return real(finder, owner, *values, **named)
        named |= dict(zip(("name", "module", "globs", "extraglobs"), values, strict=False))
        is_module = isinstance(owner, StudentModule)
        module: Any = owner if is_module else sys.modules.get(str(owner.__module__))
        if not (file := self._imports.file_of(module)):
            self._refuse("It runs the examples in a docstring of the student's.")
        names = {name: getattr(module, name, None) for name in self._imports.exported(file)}
        names = (named.get("globs") or names) | (named.get("extraglobs") or {})
        prefix = "" if is_module else str(owner.__qualname__)
        parser, top = doctest.DocTestParser(), module.__name__
        return [
            parser.get_doctest(
                text, {"__name__": top, **names}, f"{top}.{name}".strip("."), file, 0
            )
            for name, text in sorted(docstrings(self._imports.source(file)).items())
            if is_module or f"{name}.".startswith(f"{prefix}.")
        ]

    def _is_a_test(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename.startswith((str(self._folder.path), "<doctest"))

    def _doubtful_text(self, caller: FrameType, source: Any) -> str | None:
        """None for what a library runs, and for what the test spells out."""
        if isinstance(source, CodeType):
            return self._sources.get(source)
        is_passed_on = self._link.callback and any(source is v for v in _flat(self._link.callback))
        if not is_passed_on and (not self._is_a_test(caller) or _is_written_in(caller, source)):
            return None
        return _as_text(source)

    def _origin(self, text: str) -> tuple[str, bool]:
        """The file to hand in that it was read from, if any, and whether it is unchanged.

        An unchanged file of the instructor's has no name here.
        """
        files = self._link.session.files
        theirs = {n: _as_text(files[n]) for n in self._folder.handed_in.values() if n in files}
        ours = [_as_text(data) for name, data in self._folder.files.items() if name[-3:] == ".py"]
        for name, source in theirs.items():
            if source.strip() == text.strip():
                return name, True
        if text.strip() in map(str.strip, ours):
            return "", True
        lines = _lines(text)
        best = max(theirs, key=lambda name: len(lines & _lines(theirs[name])), default="")
        known = _lines(theirs.get(best, ""))
        if any(len((lines - known) & _lines(own)) > max(1, len(lines) / 2) for own in ours):
            self._refuse("It changes the text of one of your own files, and runs that.")
        return best if lines & known else "", False


def _scopes(caller: FrameType, given: tuple[Any, ...], named: dict[str, Any]) -> Scopes:
    names, local, *_ = (*given, named.pop("globals", None), named.pop("locals", None))
    if names is None:
        names, local = caller.f_globals, caller.f_locals if local is None else local
    if isinstance(names, dict):  # or it would get this file's
        names.setdefault("__builtins__", caller.f_builtins)
    return names, names if local is None else local


def _as_text(source: Any) -> str:
    text = source.decode("utf-8", "replace") if isinstance(source, bytes) else str.__str__(source)
    return text.replace("\r\n", "\n")


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}


def _flat(values: tuple[Any, ...]) -> list[Any]:
    return [v for value in values for v in (_flat(value) if type(value) is tuple else [value])]


def _is_written_in(frame: FrameType, source: Any) -> bool:
    return type(source) is str and source in frame.f_code.co_consts
