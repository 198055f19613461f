"""Where a student process begins: as a fresh interpreter, or as a fork of an unused one."""

import _thread
import builtins
import contextlib
import faulthandler
import gc
import importlib.util
import json
import os
import shutil
import site
import sys
from importlib.machinery import ModuleSpec
from typing import Any

from grader.sandbox.inside import pinning, varying, wire
from grader.sandbox.inside.agent import Agent
from grader.sandbox.inside.confine import confine
from grader.sandbox.inside.forbidding import Rules

# Imported once, before any fork, because most submissions want them.
COMMON = ["abc", "collections", "dataclasses", "enum", "functools", "itertools", "math", "random"]
COMMON += ["operator", "re", "string", "typing", "__future__"]


class _AllowedPackages:
    """Finds the packages that the exercise allows, with site-packages off the path."""

    def __init__(self, origins: dict[str, str]) -> None:
        self.origins = origins

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        origin = self.origins.get(name)
        if origin and os.path.isdir(origin):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [origin]
            return spec
        return importlib.util.spec_from_file_location(name, origin) if origin else None


def main() -> None:
    settings = json.loads(sys.argv.pop())
    sys.meta_path.insert(0, _AllowedPackages(settings["packages"]))
    tools = {}
    if settings["pytest"]:
        from grader.sandbox.inside import tests

        tools["tests"] = tests
        tests.warm_up()
    _unload_the_grader()
    _use_few_resources()
    make_ordinary()
    ruleset = _fork_on_request(settings["preload"]) if settings["fork"] else None
    _serve(ruleset, tools)


def _use_few_resources() -> None:
    """Each thread's stack counts against the memory limit, so the machine must not set them."""
    _thread.stack_size(8 * 1024 * 1024)
    for library in ("OPENBLAS", "OMP", "MKL", "NUMEXPR"):  # each would start a thread for each core
        os.putenv(f"{library}_NUM_THREADS", "1")


def make_ordinary() -> None:
    """Let harmless habits work as they do at home, and chance repeat itself."""
    pinning.pin_seeds()
    vars(builtins)[varying.NAME] = varying
    site.setquit()
    # The sandbox refuses `chmod` and timestamps, which must not make `shutil.copy` fail.
    for name in ("copymode", "copystat"):
        setattr(shutil, name, lambda *paths, **options: None)


def _unload_the_grader() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
        del sys.modules[name]
    sys.path_importer_cache.pop(sys.path.pop(), None)
    if os.name != "nt":
        os.environ.clear()
    # The sandbox lets the standard library be read but not listed, so list it now, for good.
    importlib.util.find_spec("a module that does not exist")
    for finder in sys.path_importer_cache.values():
        if finder:
            vars(finder)["invalidate_caches"] = lambda: None


def _fork_on_request(preload: list[str]) -> int | None:
    """Serve the launcher. Returns only in a child, with its Landlock ruleset if it has one.

    This process sees file descriptors and nothing else: no check, answer or submission.
    """
    import socket

    for name in [*COMMON, "ctypes", "resource"]:
        try:
            importlib.import_module(name)
        except ImportError:
            continue
    for name in preload:
        with contextlib.suppress(Exception):  # the student's own import will say why
            importlib.import_module(name)
    control = socket.socket(fileno=os.dup(0))
    gc.freeze()
    try:
        while True:
            _, descriptors, _, _ = socket.recv_fds(control, 1, 4)
            if not descriptors:
                os._exit(0)
            if (pid := os.fork()) == 0:
                break
            for descriptor in descriptors:
                os.close(descriptor)
            try:
                control.sendall(pid.to_bytes(4, "big"))
                # The child is reaped only when asked for, so its pid cannot be reused until then.
                asked = control.recv(1)
            finally:
                os.kill(pid, 9)
                os.waitpid(pid, 0)
            if asked:
                control.sendall(bytes(4))
    except ConnectionError:  # the grader was killed in mid-request
        os._exit(0)
    control.close()
    os.setpgid(0, 0)  # it stays in the launcher's session, and so keeps that session's priority
    for standard, descriptor in enumerate(descriptors[:3]):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    return descriptors[3] if len(descriptors) > 3 else None


def _serve(ruleset: int | None, tools: dict[str, Any]) -> None:
    """Move the channel off stdin and stdout, lock the process down, and answer requests."""
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    os.close(nothing)
    faulthandler.enable(2, all_threads=False)
    try:
        confinement = wire.receive(requests)
    except EOFError:
        os._exit(0)
    os.chdir(confinement["folder"])
    sys.dont_write_bytecode = True
    confine(confinement, ruleset)
    serve(Agent(requests, replies, confinement["seed"], tools), confinement["forbid"])


def serve(agent: Agent, forbid: dict[str, Any] | None, has_threads: bool = True) -> None:
    if forbid:  # before any module of the student's can be imported
        agent.tools.rules = Rules(agent.folder, forbid["given"])
        for name in forbid["names"]:
            agent.tools.rules.forbid(name, forbid["imported"])
    sys.path.append(os.getcwd())
    agent.serve(has_threads)
