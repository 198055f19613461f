"""The student's end of the channel: it runs source, or passes a message to the bridge."""

import _thread
import os
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from types import FrameType
from typing import IO, Any

from grader.sandbox.inside import notebook, wire
from grader.sandbox.inside.bridge import Bridge, Message
from grader.sandbox.inside.console import Console
from grader.sandbox.inside.evaluation import EVALUATED, compile_lines, export, run_lines
from grader.sandbox.inside.messages import RESUME
from grader.sandbox.inside.tools import Tools
from grader.sandbox.inside.trials import Trials
from grader.sandbox.inside.unpatched import BUILTINS
from grader.sandbox.inside.walks import Walks

__builtins__ = BUILTINS

HEARTBEAT_SECONDS = 0.1
_MAX_FRAMES = 40
# Parts of the standard library that graded code can use natively, but not in WebAssembly.
_NOT_IN_WASM = ["_bz2", "_ctypes", "_lzma", "_ssl", "_zstd", "fcntl", "mmap", "resource", "termios"]
_NOT_IN_WASM += ["_curses", "grp", "pwd", "readline", "tkinter"]


def _lack_behind(error: BaseException, text: str) -> str | None:
    if isinstance(error, ModuleNotFoundError) and error.name in _NOT_IN_WASM:
        return "a part of the standard library"
    if isinstance(error, AttributeError) and text.startswith("module 'signal' has no attribute"):
        return "a part of the standard library"
    return "sizes over 2**31" if isinstance(error, OverflowError) and "ssize_t" in text else None


class Agent:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], seed: int, extra: dict[str, Any]):
        self.requests, self.replies, self.seed = requests, replies, seed
        self.folder = os.getcwd() + os.sep
        self.console = Console()
        self.tools = Tools(self.console, self.beat, extra)
        extra |= {"trials": Trials(self.tools, seed), "walks": Walks(self.tools, seed)}
        extra["open_bridge"] = self._open_bridge
        self._bridge: Bridge | None = None
        self.namespace: dict[str, Any] = {}
        self.request: int | None = None  # the one being worked on
        self._put_off: dict[str, Any] | None = None  # until a waiting program has been ended
        self.sending = _thread.allocate_lock()
        self.lacks: str | None = None  # what the code needed, and WebAssembly does not have
        self.main_thread = _thread.get_ident()

    def serve(self, has_threads: bool) -> None:
        if has_threads:
            _thread.start_new_thread(self._keep_beating, (time.sleep,))
        self._send({"id": 0})
        while True:
            self._finish(self._answer(self._receive()))

    def _receive(self) -> dict[str, Any]:
        try:
            request: dict[str, Any] = self._put_off or wire.receive(self.requests)
        except EOFError:
            os._exit(0)
        self.request, self._put_off = request["id"], None
        return request

    def _finish(self, reply: dict[str, Any]) -> None:
        """After a callback, the reply is to a later request than the one that started the work."""
        if self._put_off:
            return
        with self.sending:
            reply["id"], self.request = self.request, None
        self._send(reply | {"lacks": self.lacks} if self.lacks else reply)

    def _open_bridge(self, given: list[str]) -> None:
        if not self._bridge:
            sys.addaudithook(self._audit)
        self._bridge = Bridge(self.tools, given, self._ask_judge, self._await_input, self._describe)
        self.tools.extra["bridge"] = self._bridge

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if self._bridge:
            self._bridge.audit(event, details)

    def _ask_judge(self, question: Message) -> str:
        """Reply with a question, and go on serving until its answer comes."""
        self._finish({"crossed": question})
        while (request := self._receive())["kind"] != "answer":
            self._finish(self._answer(request))
        return str(request["data"])

    def _await_input(self, reply: Message) -> str | None:
        """Reply, and give the next request's data if that resumes the program that is running."""
        self._finish({"crossed": reply})
        if (request := self._receive())["source"] == RESUME:
            return str(request["data"])
        self._put_off = request
        return None

    def beat(self) -> None:
        """Tell the judge where the code is, for the report in case it has to be killed."""
        with self.sending:
            if self.request is not None:
                frame: FrameType | None = sys._current_frames().get(self.main_thread)
                stack = reversed(list(traceback.walk_stack(frame)))
                frames = self._own_frames([*notebook.suspended(), *stack])
                beat = {"frames": frames, "step": self.tools.step(), "printed": self._printed()}
                wire.send(self.replies, wire.dumps({"id": self.request, "beat": beat}))

    def _keep_beating(self, sleep: Callable[[float], None]) -> None:
        while True:
            sleep(HEARTBEAT_SECONDS)
            try:
                self.beat()
            except OSError:  # the judge is gone
                os._exit(1)
            except (MemoryError, RecursionError):
                continue

    def _printed(self) -> int:
        return self.console.screen.size

    def _send(self, reply: dict[str, Any]) -> None:
        try:
            message = wire.dumps(reply)
            if len(message.encode("utf-8", "surrogatepass")) > wire.MAX_REPLY_BYTES:
                raise OverflowError("the answer is too large to be checked")
        except (ValueError, OverflowError, MemoryError) as error:
            message = wire.dumps({"id": reply["id"], "error": self._describe(error)})
        with self.sending:
            wire.send(self.replies, message)

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        reply: dict[str, Any] = {"id": request["id"]}
        self.console.reset()
        data = request["data"]  # {"json": ...} needs no decoding, and only the judge may send it
        self.tools.reset(
            data["json"] if type(data) is dict and "json" in data else wire.decode(data)
        )
        if request["fresh"]:
            self.namespace = {**self.tools.names, "__name__": "__check__", "__tools__": self.tools}
            self.tools.namespace = self.namespace
            random.seed(self.seed)
        rules = self.tools.rules
        rules.broken = None
        try:
            value = None
            if self._bridge and request["kind"] == "operation":
                reply["crossed"] = self._bridge.serve(data)
            else:
                compiled = compile_lines(request["source"])
                with self.tools.traced(not request["source"].startswith("__tools__.extra")):
                    value = run_lines(compiled, self.namespace)
            if rules.broken and ".bulk(" not in request["source"]:  # which lists it with its row
                raise rules.broken
            reply |= export(value, self.namespace)
        except BaseException as error:
            reply["error"] = self._describe(error)
        reply["output"] = self.console.text()[:2000]
        return reply

    def _describe(self, error: BaseException) -> dict[str, Any]:
        frames = self._own_frames(traceback.walk_tb(error.__traceback__))
        traceback.clear_frames(error.__traceback__)  # frees the locals, which may be huge
        column = 0
        try:
            text = str(error)
        except BaseException:
            text = ""
        if sys.platform == "wasi":
            self.lacks = self.lacks or _lack_behind(error, text)
        if isinstance(error, SyntaxError) and error.filename == "<string>":  # from `eval`
            text = f"{error.msg}{EVALUATED}{(error.text or '').strip()[:200]}"
        elif isinstance(error, SyntaxError) and error.filename and error.lineno:
            frames.append([error.filename.removeprefix(self.folder), error.lineno, ""])
            text, column = str(error.msg), error.offset or 0
        return {
            "types": [kind.__name__ for kind in type(error).__mro__[:-1]],
            "text": text.replace(self.folder, "")[:1000],
            "frames": frames,
            "column": column,
        }

    def _own_frames(self, stack: Iterable[tuple[FrameType, int]]) -> list[list[Any]]:
        frames = [
            [frame.f_code.co_filename.removeprefix(self.folder), line or 0, frame.f_code.co_name]
            for frame, line in stack
            if frame.f_code.co_filename.startswith(self.folder)
        ]
        return frames[:_MAX_FRAMES]
