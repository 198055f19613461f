"""The student process: starting it, confining it, talking to it and stopping it."""
