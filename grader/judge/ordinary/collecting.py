"""Starting pytest on an exercise's ordinary tests, for one student process.

So whatever a test file does when it is imported, it does with that student's code.
"""

import contextlib
import importlib.util
import os
import pdb  # noqa: F401 - pytest needs it, and it needs `code`, which a student's file may be called
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from unittest.mock import NonCallableMock

import pytest

from grader.base.errors import GraderError
from grader.judge.api.plugin import ChecksPlugin
from grader.judge.bridge.lines import Lines
from grader.judge.bridge.link import Link
from grader.judge.bridge.patches import Patches
from grader.judge.bridge.surroundings import Surroundings
from grader.judge.ordinary.guards import Guards
from grader.judge.ordinary.imports import StudentImports
from grader.judge.ordinary.plugin import FIRST_ARGUMENT, SuitePlugin
from grader.judge.ordinary.reading import needs_of
from grader.judge.ordinary.unittests import UnittestPlugin
from grader.judge.ordinary.workfolder import TEMPORARY, WorkFolder
from grader.judge.session.messages import Verdict
from grader.judge.session.resources import JudgeResources
from grader.judge.session.session import Session
from grader.sandbox.inside import NO_SETTINGS
from grader.sandbox.inside.tools import module_name

_UNUSED = """cacheprovider faulthandler junitxml pastebin setuponly setupplan stepwise
    threadexception unraisableexception"""
_NOT_THEIR_FAULT = (
    "PytestConfigWarning",
    "PytestUnknownMarkWarning",
)  # plugins that are not loaded

Work = Callable[[SuitePlugin, list[pytest.Item]], None]


class Collector:
    def __init__(self, resources: JudgeResources) -> None:
        self._resources, self._exercise = resources, resources.exercise
        self.folder = WorkFolder(self._exercise, resources.home / "tests")
        self._needs = needs_of(self.folder.files)
        if "numpy" in self._needs.imported and importlib.util.find_spec("numpy"):
            importlib.import_module("numpy.random")  # now, so that its seeds are noticed
        if "pexpect" in self._needs.imported:
            importlib.import_module("pexpect")  # now, so that its `spawn` is guarded
        os.environ.setdefault("MPLBACKEND", "Agg")

    def run(self, session: Session, files: Sequence[str], work: Work) -> Verdict | None:
        """Collect, and call `work`. Returns how the student's code ended the run, if it did."""
        folder, needs, exercise = self.folder, self._needs, self._exercise
        folder.reset(session.files)
        given = [module_name(name) for name in exercise.fixed if name.endswith(".py")]
        patches = Patches({*session.packages, *given}, needs.assigned_to)
        around = Surroundings(folder.path, patches, needs.reads_log, needs.fakes_modules)
        for name in exercise.given if folder.suite.root else ():
            around.files.send(f"{folder.suite.root}/{name}")
        link = Link(session, folder.path, Lines(exercise, folder.path), around, given)
        imports, dialect = StudentImports(link, folder), ChecksPlugin()
        dialect.session, dialect.link = session, link
        dialect.loaded_dataset = self._resources.dataset.result()
        plugin = SuitePlugin(link, imports, dialect, work, needs.expects_stubs)
        plugins = [
            plugin,
            dialect,
            *([UnittestPlugin()] if folder.suite.runner == "unittest" else []),
        ]
        session.begin_check()
        with self._isolated(imports), Guards(link, imports, folder).active():
            around.start_test(exercise.manifest.seed)
            pytest.main(self._arguments(files), plugins=plugins)
        if isinstance(plugin.fault, GraderError):
            raise plugin.fault
        if plugin.fault:
            raise GraderError(
                f"pytest could not run the tests ({plugin.fault!r}). Try them with plain pytest."
            )
        return link.fatal.verdict if link.fatal else None

    @contextlib.contextmanager
    def undone(self, link: Link) -> Iterator[None]:
        """For a test that is run again and again: its files, folder and settings do not last."""
        here, path, environment = os.getcwd(), [*sys.path], dict(os.environ)
        try:
            yield
        finally:
            os.chdir(self.folder.path)
            if link.around and link.around.files.is_in_use:
                self.folder.reset(link.session.files)
                (self.folder.path / TEMPORARY / "pytest").mkdir(exist_ok=True)
            os.chdir(here)
            sys.path[:] = path
            if os.environ != environment:
                os.environ.clear()
                os.environ.update(environment)

    def _arguments(self, files: Sequence[str]) -> list[str]:
        path, suite = self.folder.path, self.folder.suite
        settings = (
            str(path / suite.settings) if suite.settings in self.folder.files else NO_SETTINGS
        )
        is_pytest = suite.runner == "pytest"
        plugins = [name for name in self._needs.plugins if importlib.util.find_spec(name)]
        return [
            *(FIRST_ARGUMENT, "-qq", "--tb=no", "-c", settings),
            *(f"--rootdir={path}", f"--confcutdir={path}", f"--basetemp={path / TEMPORARY}/pytest"),
            *("-o", f"python_files='{path.as_posix()}/*.py'", "-o", "required_plugins="),
            *("-o", "strict=false", "-o", "log_cli=false", "-o", "log_file="),
            *(f"-Wignore::pytest.{name}" for name in _NOT_THEIR_FAULT),
            *(f"-pno:{name}" for name in _UNUSED.split()),
            *(f"-p{name}" for name in plugins),
            *(() if is_pytest else ("-pno:logging",)),
            *(str(path / name) for name in files),
        ]

    @contextlib.contextmanager
    def _isolated(self, imports: StudentImports) -> Iterator[None]:
        """Afterwards, no module, path or setting of this run is left for the next."""
        path, suite = self.folder.path, self.folder.suite
        folders = suite.import_folders(path)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(path / suite.start)
            patch.setattr(sys, "path", [*folders, *sys.path])
            patch.setattr(sys, "meta_path", [imports, *sys.meta_path])
            patch.setattr(sys, "dont_write_bytecode", False)
            for stream in ("stdin", "stdout", "stderr"):
                patch.setattr(sys, stream, getattr(sys, stream))
            patch.setattr(tempfile, "tempdir", str(path / TEMPORARY))
            for name in (*self._needs.imported, "conftest"):
                own = (
                    f"{folder}/{name}{end}" for folder in folders for end in (".py", "/__init__.py")
                )
                if name in sys.modules and (name in imports.files or any(map(os.path.isfile, own))):
                    patch.delitem(sys.modules, name)
            if "gradescope_utils" in self._needs.imported:
                from gradescope_utils.autograder_utils import files

                patch.setattr(files, "SUBMISSION_BASE", str(path / suite.root))
                patch.setattr(files.check_submitted_files, "__defaults__", (files.SUBMISSION_BASE,))
            before, environment = dict(sys.modules), dict(os.environ)
            limit = sys.getrecursionlimit()
            try:
                yield
            finally:
                sys.setrecursionlimit(limit)
                for name in sys.modules.keys() - before.keys():
                    found = getattr(sys.modules[name], "__dict__", {})
                    place = str(found.get("__file__") or found.get("__spec__"))
                    if str(path) in place or isinstance(sys.modules[name], NonCallableMock):
                        del sys.modules[name]
                sys.modules.update(before)
                os.environ.clear()
                os.environ.update(environment)
                for folder in [f for f in sys.path_importer_cache if f.startswith(str(path))]:
                    del sys.path_importer_cache[folder]
