"""Stand-ins for what a notebook uses only to show things: displays, plots, widgets and graders."""

import builtins
import opcode
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

PACKAGES = """IPython client gofer ipywidgets matplotlib matplotlib_inline mpl_toolkits nose okgrade
    otter plotly seaborn tqdm""".split()  # noqa: SIM905
_STARRED = """Audio HTML IFrame Image JSON Javascript Latex Markdown Math SVG Video YouTubeVideo
    clear_output display interact interactive"""
_UNPACK = opcode.opmap["UNPACK_SEQUENCE"]


def install() -> None:
    """A package that the exercise allows, or that was handed in, is still found first."""
    vars(builtins).update(display=lambda *values, **options: None, get_ipython=_Nothing())
    sys.meta_path.append(_Finder())


def nose_tools() -> dict[str, Any]:
    """What `nose.tools` had, which older notebooks test with: unittest's assertions, renamed."""
    import unittest  # slow to import

    case = unittest.TestCase()
    methods = {name: getattr(case, name) for name in dir(case) if re.match("assert[A-Z]", name)}
    tools = {re.sub("([A-Z])", r"_\1", name).lower(): method for name, method in methods.items()}
    tools |= {f"{name}s": tool for name, tool in tools.items() if name.endswith("_equal")}
    tools |= {"ok_": case.assertTrue, "eq_": case.assertEqual}
    return tools | {"__all__": [*tools]}


class _Nothing:
    """Lets anything be done with it, to no effect. It equals only itself."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Nothing()

    def __call__(self, *values: Any, **options: Any) -> Any:
        is_decorator = len(values) == 1 and isinstance(values[0], FunctionType)
        return values[0] if is_decorator else _Nothing()

    def __iter__(self) -> Iterator[Any]:
        """As many as are asked for in `figure, (left, right) = ...`, and otherwise none."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([_Nothing()] * (count if operation == _UNPACK else 0))

    def __len__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "<not shown while grading>"

    def __format__(self, spec: str) -> str:
        return repr(self)

    def __exit__(self, *error: Any) -> None:
        return None

    def _same(self, *values: Any) -> Any:
        return self

    __enter__ = __getitem__ = __setitem__ = __neg__ = _same
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _same


class _ProgressBar(_Nothing):
    def __init__(self, iterable: Iterable[Any] = (), *values: Any, **options: Any) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        return iter(self._iterable)

    @staticmethod
    def write(text: str, *values: Any, **options: Any) -> None:
        print(text)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, loader = name.partition(".")[0], self
        is_real = getattr(sys.modules.get(package), "__loader__", self) is not self
        if package not in PACKAGES or is_real:
            return None
        return ModuleSpec(name, loader, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__getattr__=_Nothing().__getattr__, __all__=_STARRED.split())
        if module.__name__ == "nose.tools":
            vars(module).update(nose_tools())
        if module.__name__.startswith("tqdm"):
            vars(module).update(
                tqdm=_ProgressBar,
                tqdm_notebook=_ProgressBar,
                trange=lambda *bounds, **options: _ProgressBar(range(*bounds)),
                __all__=["tqdm", "trange"],
            )
