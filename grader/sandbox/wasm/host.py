"""The program that compiles the guest, or runs guests. It imports nothing of the grader."""

import _thread
import ctypes
import json
import os
import platform
import sys
import time
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# wasmtime looks for its library under the name of the processor. An x64 Python on an Arm computer
# has the library for x64, so the name is taken from the one that pip chose.
if (_spec := find_spec("wasmtime")) and _spec.origin:
    for _library in Path(_spec.origin).parent.glob("*-*/*wasmtime.*"):
        vars(platform)["machine"] = partial(str, _library.parent.name.partition("-")[2])

import wasmtime  # noqa: E402
from wasmtime import _ffi, component  # noqa: E402

_GUEST_STACK = 64 * 1024 * 1024  # freeing a long linked list goes as deep as the list is long
_HOST_STACK = _GUEST_STACK + 16 * 1024 * 1024
_OPEN_FILES = 96
_PIECE = 1 << 16
END, PROOF_BYTES = b"\xff" * 4, 16  # as in `process.py`


def assemble(source: str, target: str) -> None:
    with open(source, "rb") as text, open(target, "wb") as file:
        file.write(wasmtime.wat2wasm(text.read()))


def compile_guest(source: str, target: str) -> None:
    with open(target, "wb") as file:
        file.write(component.Component.from_file(_engine(), source).serialize())


def load(path: str) -> tuple[wasmtime.Engine, component.Component]:
    engine = _engine()
    if sys.platform != "win32":
        return engine, component.Component.deserialize_file(engine, path)
    with open(path, "rb") as file:  # mapping the file fails under Wine, where this is tested
        return engine, component.Component.deserialize(engine, file.read())


class _Ended(Exception):
    pass


class _Requests:
    """Passes the judge's messages on to a guest, up to the one that ends it."""

    def __init__(self) -> None:
        self._head, self._left = b"", 0

    def read(self, store: object, most: int) -> str:
        if not (self._head or self._left):
            if (head := _read(4)) == END:
                raise _Ended
            self._head, self._left = head, int.from_bytes(head, "big")
        data, self._head = self._head[:most], self._head[most:]
        size = min(most - len(data), self._left, _PIECE)
        self._left -= size
        return (data + _read(size)).decode("latin-1")


def serve(path: str, judge: str, packages: str, pytest: str) -> None:
    _thread.stack_size(_HOST_STACK)
    _thread.start_new_thread(_run_guests, (*load(path), packages, bool(pytest)))
    _outlive(int(judge))
    os._exit(0)


def _run_guests(engine: wasmtime.Engine, guest: Any, packages: str, pytest: bool) -> None:
    """One after another, since starting a host costs thirty times as much as starting a guest."""
    try:
        linker: Any = component.Linker(engine)
        linker.add_wasip2()  # its sockets refuse every address unless they are given some
        with linker.root() as root:
            root.add_func("read", _Requests().read)
            root.add_func("write", _write)
        while True:
            settings = json.loads(_read(int.from_bytes(_read(4), "big")))
            told = {"seed": settings["seed"], "forbid": settings["forbid"], "pytest": pytest}
            with _new_store(engine, settings, packages) as store, suppress(_Ended):
                linker.instantiate(store, guest).get_func(store, "run")(store, json.dumps(told))
                return
            # No guest sees these bytes, so none can pretend that it has ended.
            _write(None, _read(PROOF_BYTES).decode("latin-1"))
    except BaseException as error:
        if "exit status" not in str(error).lower():
            os.write(2, f"Fatal: {str(error)[-500:]}\n".encode())
    finally:
        os._exit(0)


def _new_store(engine: wasmtime.Engine, settings: dict[str, Any], packages: str) -> wasmtime.Store:
    """A store holds all of one guest's memory and open files, and they go with it."""
    _limit_files(settings["file_size"])
    wasi = wasmtime.WasiConfig()  # with no stdin, stdout or environment
    wasi.preopen_dir(settings["folder"], "/work")
    if packages:
        wasi.preopen_dir(packages, "/packages", False)
    store = wasmtime.Store(engine)
    store.set_wasi(wasi)
    store.set_limits(memory_size=min(settings["memory"], 2**32))
    return store


def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    # wasmtime aborts unless this size is the larger one, and its Python class cannot set it.
    _ffi.dll.wasmtime_config_async_stack_size_set(config.ptr(), ctypes.c_size_t(_HOST_STACK))
    config.max_wasm_stack = _GUEST_STACK
    return wasmtime.Engine(config)


def _read(size: int) -> bytes:
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or os._exit(0)
    return data


def _write(store: object, text: str) -> None:
    sys.stdout.buffer.write(text.encode("latin-1"))
    sys.stdout.buffer.flush()


def _limit_files(size: int) -> None:
    """The watchdog cannot see a deleted file that is still open on every system."""
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_FSIZE, size), (resource.RLIMIT_NOFILE, _OPEN_FILES)):
            resource.setrlimit(limit, (value, value))


def _outlive(judge: int) -> None:
    """Return once the judge has gone, so that no guest goes round for ever unwatched."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, judge)
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
        return
    while os.getppid() == judge:
        time.sleep(0.5)


def main() -> None:
    """The last two arguments are the folders from which this module and wasmtime came."""
    actions: dict[str, Any] = {"assemble": assemble, "compile": compile_guest}
    actions |= {"load": load, "serve": serve}
    actions[sys.argv[1]](*sys.argv[2:-2])
