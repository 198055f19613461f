"""The variables of a test that is written as if it stood in the student's notebook."""

import builtins
import contextlib
import sys
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

import pytest

from grader.judge.ordinary.imported.kernel import Kernel
from grader.sandbox.inside.frontend import nose_tools


class Names(dict[str, Any]):
    """The test's own come first, then Python's, and then the notebook's.

    So a student's `len` or `np` never does a test's work. What a test assigns stays in the judge,
    but for the names in `shared`.
    """

    def __init__(self, kernel: Kernel | None) -> None:
        super().__init__(__name__="__main__", __builtins__=builtins)
        if kernel:
            self.update(display=lambda *values, **options: None)
        self._kernel = kernel
        self.theirs: Collection[str] = ()  # the notebook's, even if Python has such a name
        self.shared: Collection[str] = ()  # likewise, and the test may change them

    def _is_theirs(self, name: object) -> bool:
        if not (self._kernel and isinstance(name, str) and name.isidentifier()):
            return False
        is_pythons = name in vars(builtins) or name.startswith("__")
        return not is_pythons or name in self.theirs or name in self.shared

    def __missing__(self, name: str) -> Any:
        if not (self._kernel and self._is_theirs(name)):
            raise KeyError(name)
        return self._kernel.variable(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if self._kernel and name in self.shared:
            self._kernel.assign(name, value)
        else:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        if self._kernel and name in self.shared:
            self._kernel.delete(name)
        elif super().__contains__(name) or name not in self:
            super().__delitem__(name)

    def __contains__(self, name: object) -> bool:
        if super().__contains__(name):
            return True
        return bool(self._kernel and self._is_theirs(name) and self._kernel.has(str(name)))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*super().keys(), *self._all()]))

    def _all(self) -> list[str]:
        return self._kernel.names() if self._kernel else []

    def keys(self) -> Any:
        return dict.fromkeys(self.__iter__()).keys()

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def copy(self) -> "Names":
        other = Names(self._kernel)
        other.update(super().items())
        other.theirs = self.theirs
        return other

    @contextlib.contextmanager
    def as_main(self, file: str) -> Iterator[None]:
        """Meanwhile these names are the module `__main__`, as in `patch("__main__.f")`."""
        names = self

        class Main(ModuleType):
            __file__ = file

            def __getattr__(self, name: str) -> Any:
                if name not in names:
                    raise AttributeError(name)
                return names[name]

            def __setattr__(self, name: str, value: Any) -> None:
                names[name] = value

            def __delattr__(self, name: str) -> None:
                del names[name]

            def __dir__(self) -> list[str]:
                return [*dict.keys(names)]

        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(sys.modules, "__main__", Main("__main__"))
            yield


@contextlib.contextmanager
def with_nose() -> Iterator[None]:
    """`nose` itself does not run on today's Python."""
    nose, tools = ModuleType("nose"), ModuleType("nose.tools")
    vars(tools).update(nose_tools())
    vars(nose).update(tools=tools)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "nose", nose)
        patch.setitem(sys.modules, "nose.tools", tools)
        yield
