"""The guest's main module. Only the guest imports it.

It is imported while the guest is built, and the memory is then saved. So all that is imported here
costs nothing at a start. The standard library's files exist only during the build, which is why
their text is kept too.
"""

import _thread
import builtins
import gc
import importlib
import importlib.util
import io
import json
import opcode
import os
import sys
import time
import zlib
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import wit_world

from grader.sandbox.inside import start, tests
from grader.sandbox.inside.agent import HEARTBEAT_SECONDS, Agent

_FOLDER = "/work"
_STAGE, _LIBRARY = Path(__file__).parent, Path(json.__file__).parents[1]
_NOT_KEPT = {"idlelib", "turtledemo", "tkinter", "ensurepip", "pydoc_data", "site-packages"}
_NOT_KEPT |= {"grader", "guest.py", "tzdata"}
_OFTEN_WANTED = """asyncio bisect copy csv datetime decimal doctest heapq numbers pprint statistics
    tempfile textwrap zoneinfo encodings.ascii encodings.utf_8_sig pygments.lexers.python"""
_FOR_ITER = opcode.opmap["FOR_ITER"]
_MOST_JUMPS = 4096  # between two looks at the clock


class _Kept:
    """Imports the modules below a folder from their compressed text."""

    def __init__(self, root: Path) -> None:
        self._root, self._texts = root, {}
        for folder, folders, names in os.walk(root):
            folders[:] = set(folders) - _NOT_KEPT
            for path in (Path(folder, name) for name in set(names) - _NOT_KEPT):
                if path.suffix == ".py":
                    self._texts[str(path)] = zlib.compress(path.read_bytes(), 1)

    def get_filename(self, name: str) -> str:
        stem = f"{self._root}/{name.replace('.', '/')}"
        return next((p for p in (f"{stem}/__init__.py", f"{stem}.py") if p in self._texts), "")

    def is_package(self, name: str) -> bool:
        return self.get_filename(name).endswith("/__init__.py")

    def get_source(self, name: str) -> str:
        return importlib.util.decode_source(zlib.decompress(self._texts[self.get_filename(name)]))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return importlib.util.spec_from_loader(name, loader) if self.get_filename(name) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(compile(self.get_source(name), self.get_filename(name), "exec"), vars(module))


class _Nothing(io.RawIOBase):
    def readable(self) -> bool:
        return True

    writable = readable

    def readinto(self, buffer: Any) -> int:
        return 0

    def write(self, data: Any) -> int:
        return len(data)


class _Channel(_Nothing):
    """To the judge, through two functions of the host. Text crosses fastest, a character a byte."""

    def readinto(self, buffer: Any) -> int:
        data = wit_world.read(len(buffer)).encode("latin-1")
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        wit_world.write(str(data, "latin-1"))
        return len(data)


def _add_devnull() -> None:
    real = builtins.open

    def open(file: Any, mode: str = "r", *more: Any, **named: Any) -> Any:
        if not (isinstance(file, str | Path) and str(file) == os.devnull):
            return real(file, mode, *more, **named)
        return _Nothing() if "b" in mode else io.TextIOWrapper(_Nothing(), "utf-8", "replace")

    # Static, so that like a built-in it never becomes a method.
    vars(builtins)["open"] = vars(io)["open"] = staticmethod(open)


def _add_event_loop() -> None:
    """asyncio's loop listens on a socket for other threads, and there are none of either."""
    loop = sys.modules["asyncio.selector_events"].BaseSelectorEventLoop
    loop._make_self_pipe = loop._close_self_pipe = loop._write_to_self = lambda self: None

    def select(self: object, timeout: float | None = None) -> list[Any]:
        time.sleep(3600 if timeout is None else max(timeout, 0))
        return []

    sys.modules["selectors"].DefaultSelector.select = select


def _add_time_zones() -> None:
    root = _STAGE / "tzdata" / "zoneinfo"
    zones = {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}
    common = sys.modules["zoneinfo._common"]

    def load(key: str) -> io.BytesIO:
        if key not in zones:
            raise common.ZoneInfoNotFoundError(f"No time zone found with key {key}")
        return io.BytesIO(zones[key])

    vars(common)["load_tzdata"] = load


def _widen_maxsize() -> None:
    """Graded code takes `sys.maxsize` for a huge number. Libraries need the real one."""
    real = vars(sys).pop("maxsize")

    def missing(name: str) -> int:
        if name != "maxsize":
            raise AttributeError(f"module 'sys' has no attribute {name!r}", name=name, obj=sys)
        is_graded = sys._getframe(1).f_code.co_filename.startswith((f"{_FOLDER}/", "<check>"))
        return 2**63 - 1 if is_graded else int(real)

    vars(sys)["__getattr__"] = missing


def _note_threads(agent: Agent) -> None:
    def refuse(*arguments: object, **named: object) -> None:
        agent.lacks = "threads"
        raise RuntimeError("can't start new thread")

    vars(_thread)["start_new_thread"] = refuse
    vars(sys.modules["threading"])["_start_joinable_thread"] = refuse


def _beat_without_a_thread(agent: Agent) -> None:
    """Send heartbeats from the student's `while` loops and sleeps. Other loops are not slowed."""
    monitoring: Any = vars(sys)["monitoring"]
    clock: Callable[[], float] = time.monotonic
    sleep, folder = time.sleep, agent.folder
    jumps, stride, looked, beaten = 0, 1, clock(), clock()

    def look() -> None:
        nonlocal jumps, stride, looked, beaten
        now = clock()
        stride = min(2 * stride, _MOST_JUMPS) if now - looked < HEARTBEAT_SECONDS / 10 else 1
        jumps, looked = 0, now
        if now - beaten > HEARTBEAT_SECONDS:
            beaten = now
            agent.beat()

    def on_jump(code: CodeType, source: int, target: int) -> object:
        nonlocal jumps
        is_while = target <= source and code.co_code[target] != _FOR_ITER
        if not (is_while and code.co_filename.startswith(folder)):
            return monitoring.DISABLE
        if (jumps := jumps + 1) >= stride:
            look()
        return None

    def watched_sleep(seconds: float) -> None:
        if seconds >= HEARTBEAT_SECONDS:
            agent.beat()
        look()
        sleep(seconds)

    vars(time)["sleep"] = staticmethod(watched_sleep)
    monitoring.use_tool_id(4, "heartbeat")
    monitoring.register_callback(4, monitoring.events.JUMP, on_jump)
    monitoring.set_events(4, monitoring.events.JUMP)


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    def run(self, settings: str) -> None:
        told = json.loads(settings)
        if told["pytest"]:
            sys.meta_path.insert(-1, _PYTEST)
            sys.modules.update(_pytest_modules)
        requests, replies = io.BufferedReader(_Channel(), 1 << 16), io.BufferedWriter(_Channel())
        os.chdir(_FOLDER)
        agent = Agent(requests, replies, told["seed"], {"tests": tests} if told["pytest"] else {})
        _note_threads(agent)
        _beat_without_a_thread(agent)
        sys.path.append("/packages")
        start.serve(agent, told["forbid"], has_threads=False)


sys.dont_write_bytecode = True
sys.path[:] = [str(_LIBRARY), str(_STAGE)]
_add_devnull()
for _name in (*start.COMMON, *_OFTEN_WANTED.split()):
    importlib.import_module(_name)
tests.warm_up()
_add_event_loop()
_add_time_zones()
_widen_maxsize()
start.make_ordinary()
_PYTEST = _Kept(_STAGE)
sys.meta_path.insert(-1, _Kept(_LIBRARY))
_pytest_modules = {
    name: sys.modules.pop(name) for name in [*sys.modules] if _PYTEST.get_filename(name)
}
for _name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
    del sys.modules[_name]
sys.path.clear()
sys.path_importer_cache.clear()
gc.collect()
gc.freeze()
