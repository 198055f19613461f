"""The sandbox for any system: the student process as WebAssembly.

The **guest** is CPython built for WASI, with our agent and pytest already imported. The **host** is
an ordinary process that runs one guest at a time under wasmtime, and lets it see one folder.
"""
