"""Starts the student process, confines it, talks to it and stops it at a limit.

The process is forked from the launcher, a clean interpreter that is handed file descriptors and
nothing else. Without the native sandbox it is a new interpreter, or a new guest, each time. It
runs source, or does an operation for the bridge, and answers with JSON of at most 8 MB on a
channel apart from stdout. With `--full` or `--dataset`, two such processes share a table of
100,000 rows or more.

The native sandbox has these parts:

- Landlock: read the standard library, its shared libraries, time zone data and the exercise's
  `packages`; write only the scratch folder, which starts as a copy of the submission.
- seccomp: a list of allowed system calls (`syscalls.py`). It covers what Landlock does not, such
  as `chmod` and UDP. The only sockets are the connected pair that `asyncio` needs.
- No capabilities, even under root; an empty environment; rlimits.

In the WebAssembly sandbox, each guest starts from the same saved memory, and leaves nothing
behind. A host process runs one guest after another, and is killed with any that passes a limit.

A watchdog in the judge samples the student process every 20 ms, and its scratch folder every 60
ms. macOS and Windows do not say whether a process sleeps. There, half a second in which it uses
under 4% of a core counts as sleep.
"""
