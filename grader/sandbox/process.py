"""The judge's end of the channel to one student process. Nothing that arrives is trusted."""

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.base.errors import GraderError, UserError
from grader.base.files import write_tree
from grader.sandbox import paths, scratch
from grader.sandbox.confinement import Confinement, can_fork
from grader.sandbox.inside import wire
from grader.sandbox.inside.messages import Kind
from grader.sandbox.launcher import (
    Child,
    ForkingLauncher,
    FreshLauncher,
    host_command,
    native_command,
)
from grader.sandbox.limits import Lack, Limits
from grader.sandbox.packages import Packages, compiled_module, locate, pure_files
from grader.sandbox.watchdog import Breach, Watchdog

Frame = tuple[str, int, str]  # file, line, function
Frames = Annotated[list[Frame], Meta(max_length=50)]
Text = Annotated[str, Meta(max_length=2000)]

_START_SECONDS, _END_SECONDS = 60, 0.5
_END, _PROOF_BYTES = b"\xff" * 4, 16  # as in `wasm/host.py`, which imports nothing of ours
_KEPT_BEATS = 50
_COMPILE = (
    "import marshal\n"
    "[marshal.dumps(compile(text, '<hidden>', 'exec', optimize=2)) for text in __tools__.data]"
)
OTHER_SANDBOXES = (
    "Grade with --sandbox native on Linux (WSL 2 will do), or read the code first and then use "
    "--no-sandbox."
)


class Raised(Struct):
    types: Annotated[list[Text], Meta(min_length=1, max_length=100)]  # the class, then its bases
    text: Text
    frames: Frames
    column: int


class Handle(Struct):
    name: Annotated[str, Meta(pattern=r"\A\w{1,200}\Z")]
    role: Literal["class", "function", "object"]
    text: Text


class Heartbeat(Struct):
    frames: Frames
    step: int
    printed: int


class Crossed(Struct):
    """What the student's end of the bridge says."""

    kind: Literal["value", "raised", "callback", "refused"]
    packed: str  # by `Crossing.pack`; for "refused", the reason
    output: str = ""
    errors: str = ""
    raised: Raised | None = None
    caller: tuple[Text, Text] | None = None  # the file and function that make a callback


class Reply(Struct):
    id: int
    value: Any = None
    handle: Handle | None = None
    error: Raised | None = None
    crossed: Crossed | None = None
    beat: Heartbeat | None = None
    output: Text = ""
    lacks: Lack | None = None


class Stopped(Exception):
    """The process is dead: killed at a limit, ended by itself, or killed for an invalid reply."""

    def __init__(
        self, cause: Breach | Literal["exit", "crash", "bad_reply"], beats: list[Heartbeat]
    ):
        self.cause = cause
        self.beats = beats  # those of the last step
        self.crash_frames: list[Frame] = []


class Sandbox:
    """Starts confined student processes, each in a scratch folder of its own below `home`."""

    def __init__(
        self,
        confinement: Confinement,
        limits: Limits,
        home: Path,
        secrets: Sequence[Path],
        packages: Sequence[str],
        pytest: bool = False,
        forbid: Sequence[str] = (),
        given: Sequence[str] = (),
        preload: Sequence[str] = (),
    ) -> None:
        """Code outside the `given` files may not use the names in `forbid`.

        Where processes are forked, the packages' modules in `preload` are imported once for all.
        """
        self._forbid, self._given = list(forbid), list(given)
        self.lacked: set[Lack] = set()  # by any of its processes, until the caller clears it
        allowed = locate([*packages, "pytest"] if pytest and not confinement.guest else packages)
        self.packages = frozenset(allowed.origins)  # the modules, beyond the standard library
        self._launcher: ForkingLauncher | FreshLauncher
        if confinement.guest:
            self._launcher = _wasm_launcher(confinement.guest, allowed, home, pytest)
        elif can_fork():
            early = [name for name in preload if name.partition(".")[0] in allowed.origins]
            self._launcher = ForkingLauncher(allowed.origins, pytest, early)
        else:
            self._launcher = FreshLauncher(native_command(allowed.origins, pytest))
        self._confinement, self._limits, self._home = confinement, limits, home
        self._secrets = [str(path) for path in secrets]
        self._rules = None
        if confinement.landlock:
            self._rules = paths.LandlockRules(paths.readable_paths(allowed.paths, [*secrets, home]))

    def start(
        self, files: Mapping[str, bytes], seed: int, memory_mb: int | None = None
    ) -> "StudentProcess":
        """`memory_mb` gives this process a lower limit than the exercise's."""
        limits = replace(self._limits, memory_mb=memory_mb or self._limits.memory_mb)
        with scratch.needing_room():
            folder = Path(tempfile.mkdtemp(dir=self._home))
            write_tree(folder, files)
        if (user := self._confinement.user) is not None:
            self._home.chmod(0o711)
            for path in (folder, *folder.rglob("*")):
                os.chown(path, user, user)
        ruleset = self._rules.ruleset(folder) if self._rules else None
        try:
            child = self._launcher.start(ruleset)
        finally:
            if ruleset is not None:
                os.close(ruleset)
        process = StudentProcess(child, folder, limits, self._confinement, self.lacked)
        own: dict[str, Any] = {"secrets": self._secrets, "folder": str(folder), "seed": seed}
        rules = (
            {"names": self._forbid, "given": self._given, "imported": _imported(files)}
            if self._forbid
            else None
        )
        own |= {"forbid": rules}
        process.open(self._confinement.settings(limits) | own)
        return process

    def compile(self, sources: Sequence[bytes]) -> list[bytes]:
        """Bytecode for this sandbox's Python, with no docstring. The sources must be trusted."""
        data = wire.dumps(wire.encode(list(sources)))
        with contextlib.closing(self.start({}, seed=0)) as process:
            reply = process.run(_COMPILE, call_seconds=60, budget_seconds=60, data=data, fresh=True)
        if reply.error:
            raise GraderError(f"A solution of the exercise cannot be compiled: {reply.error.text}")
        return list(reply.value)

    def close(self) -> None:
        self._launcher.close()


def _wasm_launcher(guest: Path, packages: Packages, home: Path, pytest: bool) -> FreshLauncher:
    if compiled := compiled_module(packages):
        raise UserError(
            f"This exercise needs {compiled}, which holds machine code, and so cannot run in the "
            f"WebAssembly sandbox. Nobody was graded. {OTHER_SANDBOXES}"
        )
    folder = home / "packages" if packages.origins else ""
    if folder:
        write_tree(Path(folder), pure_files(packages))
    with_pytest = "pytest" if pytest else ""
    command = host_command("serve", str(guest), str(os.getpid()), str(folder), with_pytest)
    return FreshLauncher(command, is_host=True)


class StudentProcess:
    def __init__(
        self,
        child: Child,
        folder: Path,
        limits: Limits,
        confinement: Confinement,
        lacked: set[Lack],
    ) -> None:
        self._lacked = lacked if confinement.guest else set()
        self.alive = True
        self.samples: list[Frames] = []  # where the code was, at the last request's heartbeats
        self._child, self._folder = child, folder
        self._watchdog = Watchdog(child.pid, child.kill, folder, limits, confinement)
        self._requests = 0
        self._call_seconds = 0.0
        self._errors = ""

    @property
    def seconds(self) -> float:
        return self._watchdog.seconds

    def open(self, settings: dict[str, Any]) -> None:
        """Have the process confine itself. No student code has run, so a failure is ours."""
        try:
            self._send(wire.dumps(settings), _START_SECONDS, _START_SECONDS)
            self._await()
        except Stopped as stop:
            cause = self._errors.strip()[-600:] or stop.cause
            raise GraderError(f"The student process could not be started: {cause}") from None
        self._watchdog.start_clock()

    def run(
        self,
        source: str,
        *,
        call_seconds: float,
        budget_seconds: float,
        data: str = "null",
        kind: Kind = "source",
        fresh: bool = False,
        meanwhile: Callable[[], object] | None = None,
    ) -> Reply:
        """Run source on the student's side. Raises `Stopped` if the process does not survive.

        `data` is a value in wire form, which the source finds in `__tools__.data`. `call_seconds`
        starts again at each step of a request that has several; `budget_seconds` does not.
        `meanwhile` is called once the request is on its way.
        """
        self._requests += 1
        head = {"id": self._requests, "source": source, "fresh": fresh}
        message = f'{wire.dumps(head)[:-1]},"kind":"{kind}","data":{data}}}'
        self._send(message, call_seconds, budget_seconds)
        if meanwhile:
            meanwhile()
        return self._await()

    def interrupt(self) -> None:
        """From another thread than the one that waits for its answer."""
        self._child.kill()

    def close(self) -> None:
        if not self.alive:
            return
        self.alive = False
        if self._child.give_back and self._end_guest():
            self._child.give_back()
        else:
            self._kill()
        scratch.remove(self._folder)

    def _end_guest(self) -> bool:
        """Whether the host has proved that its guest is gone. One that is busy is not asked."""
        watchdog, proof = self._watchdog, os.urandom(_PROOF_BYTES)
        if watchdog.request is not None or watchdog.breach:
            return False
        self._start_clock(_END_SECONDS, _END_SECONDS)
        with contextlib.suppress(OSError):
            self._child.requests.write(_END + proof)
            self._child.requests.flush()
            if self._child.replies.read(len(proof)) == proof:
                watchdog.stop()
                return not watchdog.breach
        return False

    def _kill(self) -> None:
        self._child.kill()
        self._watchdog.stop()
        self._child.reap()
        size = self._child.errors.seek(0, os.SEEK_END)
        self._child.errors.seek(max(0, size - 20_000))
        self._errors = self._child.errors.read(20_000).decode("utf-8", "replace")
        for stream in (self._child.requests, self._child.replies, self._child.errors):
            with contextlib.suppress(OSError):
                stream.close()

    def _send(self, message: str, call_seconds: float, budget_seconds: float) -> None:
        """The clock starts first, since a process that does not read would block this."""
        self._start_clock(call_seconds, budget_seconds)
        with contextlib.suppress(OSError):  # if it is dead, `_await` finds out why
            wire.send(self._child.requests, message)

    def _start_clock(self, call_seconds: float, budget_seconds: float) -> None:
        watchdog, self._call_seconds = self._watchdog, call_seconds
        watchdog.call_deadline = watchdog.seconds + call_seconds
        watchdog.budget_deadline = watchdog.seconds + budget_seconds
        watchdog.request = self._requests

    def _await(self) -> Reply:
        watchdog = self._watchdog
        beats: list[Heartbeat] = []
        self.samples = []
        try:
            while (reply := self._receive()).beat:
                if reply.beat.step != (beats[-1].step if beats else 0):
                    watchdog.call_deadline = watchdog.seconds + self._call_seconds
                    beats.clear()
                beats = [*beats[-_KEPT_BEATS:], reply.beat]
                self.samples = [*self.samples[-_KEPT_BEATS:], reply.beat.frames[-3:]]
        except (EOFError, OSError):
            raise self._stopped(beats, garbled=False) from None
        except Exception:
            raise self._stopped(beats, garbled=True) from None
        watchdog.request = None
        return reply

    def _receive(self) -> Reply:
        reply = msgspec.convert(wire.receive(self._child.replies, wire.MAX_REPLY_BYTES), Reply)
        if reply.id != self._requests:
            raise ValueError("not the answer to this request")
        reply.value = wire.decode(reply.value)
        if reply.lacks:
            self._lacked.add(reply.lacks)
        return reply

    def _stopped(self, beats: list[Heartbeat], garbled: bool) -> Stopped:
        self.close()
        if self._watchdog.breach or garbled:
            return Stopped(self._watchdog.breach or "bad_reply", beats)
        crashed = "fatal" in self._errors.lower()
        stop = Stopped("crash" if crashed else "exit", beats)
        # faulthandler wrote the stack, innermost call first.
        pattern = rf'File "{re.escape(str(self._folder))}.(.*)", line (\d{{1,7}}) in (.*)'
        found = re.findall(pattern, self._errors)[:40]
        stop.crash_frames = [(file, int(line), name) for file, line, name in reversed(found)]
        return stop


def _imported(files: Mapping[str, bytes]) -> list[str]:
    """The modules that the code names in its imports."""
    sources = (data for name, data in files.items() if name.endswith(".py"))
    lines = (
        line for data in sources for line in re.findall(rb"\b(?:from|import) +([\w., ]+)", data)
    )
    names = {
        part.split()[0].decode() for line in lines for part in line.split(b",") if part.split()
    }
    return sorted(names)[:100]
