"""The commands that other tests start behave as processes of their own."""

import os
import signal
import subprocess

import pytest
import warm

FRESH = {"PYTHONHASHSEED": "1"}


@pytest.mark.parametrize("arguments", [["start", "poker_hand"], ["start", "♠"], ["nonsense"]])
def test_a_fork_does_what_a_fresh_interpreter_does(cli, tmp_path_factory, arguments):
    def outcome(env):
        folder = tmp_path_factory.mktemp("work")
        done = cli(*arguments, cwd=folder, env=env)
        said = done.stdout.replace(str(folder), "")
        return done.returncode, said, done.stderr, sorted(os.listdir(folder))

    assert outcome(None) == outcome(FRESH)


def test_only_a_fresh_interpreter_obeys_pythons_own_variables(cli):
    assert "import time" in cli("--version", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


@pytest.mark.skipif(not warm.CAN_FORK, reason="needs fork")
def test_a_long_command_can_be_watched_and_stopped(commands, tmp_path):
    with open(tmp_path / "log", "wb") as log:
        assert commands.start("start", "poker_hand", ".", cwd=tmp_path, output=log).wait() == 0
        process = commands.start("check", "--watch", cwd=tmp_path, output=log)
    try:
        assert isinstance(process, warm.Forked) and os.getsid(process.pid) == process.pid
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.05)
        assert process.poll() is None
    finally:
        os.killpg(process.pid, signal.SIGKILL)
    assert process.wait(10) == process.poll() == -signal.SIGKILL
    assert "poker_hand" in (tmp_path / "log").read_text(encoding="utf-8")
