"""How much a student process may use, and how strictly it is confined."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# native:    Landlock and seccomp, or refuse to run anything.
# wasm:      WebAssembly, or refuse.
# required:  native where it is whole, else wasm. It is `--sandbox auto`.
# preferred: native where it can be had, else none. For one's own code.
# container: native where it can be had, else an unprivileged user. Needs root.
# off:       process separation and limits only.
SandboxMode = Literal["native", "wasm", "required", "preferred", "container", "off"]
# What right code may use, and WebAssembly does not have.
Lack = Literal["threads", "a part of the standard library", "sizes over 2**31"]

Seconds = Annotated[float, Meta(gt=0)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """Seconds count time spent computing or sleeping, never time spent waiting for a core."""

    call_seconds: Seconds = 2
    import_seconds: Seconds = 6
    check_seconds: Seconds = 30
    total_seconds: Seconds = 45
    full_seconds: Seconds = 900  # added to the last two by --full and --dataset
    memory_mb: Annotated[int, Meta(ge=128)] = 512
    scratch_mb: Annotated[int, Meta(gt=0)] = 16
