"""The process that forks student processes, when the grader goes away in mid-request."""

import os
import socket
import subprocess

import pytest

from grader.sandbox.launcher import native_command


@pytest.mark.parametrize("moment", ["before the pid", "pid unread", "last answer unread"])
def test_it_ends_quietly_and_leaves_no_child(moment):
    control, theirs = socket.socketpair()
    channel, their_channel = socket.socketpair()
    control.settimeout(60)
    channel.settimeout(60)
    with control, theirs, their_channel:
        socket.send_fds(control, [b"."], [their_channel.fileno()] * 3)
        if moment == "before the pid":
            control.close()
        command = native_command({}, pytest=False, fork=True)
        parent = subprocess.Popen(command, stdin=theirs, stderr=subprocess.PIPE, cwd=os.sep)
        if moment == "last answer unread":
            control.recv(4)
            control.sendall(b".")
        if moment != "before the pid":
            control.recv(4, socket.MSG_PEEK)

    with channel:
        _, errors = parent.communicate(timeout=60)
        assert (parent.returncode, errors) == (0, b"")
        assert channel.recv(1) == b""  # a child that lived would hold the other end open
