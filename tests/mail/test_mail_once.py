"""Whatever goes wrong, nobody is mailed twice and nobody is dropped in silence."""

import signal
import subprocess
import sys
import threading

import pytest
from mailserver import USER

S3 = "s3@example.edu"


def only_for(address, reply, times=10**6):
    replies = iter([reply] * times)
    return lambda to: next(replies, None) if to == address else None


def start(graded, server):
    command = ["mail", graded.out, "--send", "--smtp", server.url, "--from", USER]
    return subprocess.Popen([sys.executable, "-m", "grader", *command], stdout=subprocess.DEVNULL)


def test_a_server_that_gives_up_halfway(graded, smtp):
    server = smtp()
    server.on["MAIL"] = lambda _: "421 4.7.0 Try later" if len(server.messages) == 3 else None
    done = graded.send(server)
    assert (done.exit_code, len(server.messages)) == (1, 3)
    assert "Not sent yet (3)" in done.output
    server.on.clear()
    assert graded.send(server).exit_code == 0
    assert graded.send(server).exit_code == 0
    assert server.recipients == graded.everyone


@pytest.mark.parametrize(
    "stage, reply",
    [("RCPT", "450 greylisted"), ("RCPT", "drop"), ("DATA", "drop"), ("BODY", "451 4.3.0 busy")],
)
def test_a_passing_fault_is_retried(graded, smtp, stage, reply):
    server = smtp()
    server.on[stage] = only_for(S3, reply, times=2)
    assert graded.send(server).exit_code == 0
    assert sorted(server.recipients) == graded.everyone


@pytest.mark.parametrize(
    "stage, reply",
    [("RCPT", "550 5.1.1 No such user"), ("RCPT", "452 4.2.2 Full"), ("BODY", "552 5.2.2 Quota")],
)
def test_a_refused_recipient_fails_alone(graded, smtp, stage, reply):
    server = smtp()
    server.on[stage] = only_for(S3, reply)
    done = graded.send(server)
    assert (done.exit_code, len(server.messages), server.connections) == (1, 5, 1)
    assert f"<{S3}>  the server answered: {reply}" in done.output
    server.on.clear()
    assert graded.send(server).exit_code == 0
    assert server.recipients[5:] == [S3]


@pytest.mark.parametrize(
    "stage, reply",
    [
        ("RCPT", "550 5.4.5 Daily user sending limit exceeded"),
        ("DATA", "550 5.4.5 Limit"),
        ("BODY", "554 5.2.0 STOREDRV.Submission.Exception"),
    ],
)
def test_a_daily_limit_stops_the_run_and_keeps_the_rest(graded, smtp, stage, reply):
    server = smtp()
    server.on[stage] = only_for(S3, reply)
    done = graded.send(server)
    assert (done.exit_code, server.recipients) == (1, graded.everyone[:2])
    assert "Not sent yet (4)" in done.output
    server.on.clear()
    graded.send(server)
    assert server.recipients == graded.everyone


@pytest.mark.parametrize("flag, copies", [("--resend-unknown", 2), ("--mark-arrived", 1)])
def test_a_lost_answer_is_unknown_until_the_instructor_decides(graded, smtp, flag, copies):
    server = smtp()
    server.on["ACCEPTED"] = only_for(S3, "drop", times=1)
    for _ in range(2):
        done = graded.send(server)
        assert (done.exit_code, server.recipients) == (1, graded.everyone)
        assert "Unknown, and not sent again (1):\n  s3" in done.output
    assert graded.send(server, flag).exit_code == 0
    assert graded.send(server, flag).exit_code == 0
    assert (len(server.to(S3)), len(server.messages)) == (copies, 5 + copies)


def test_a_server_that_never_confirms_stops_the_run(graded, smtp):
    server = smtp()
    server.on["ACCEPTED"] = lambda _: "drop"
    assert "Not sent yet (3)" in graded.send(server).output


def test_a_server_that_is_down(graded, smtp):
    done = graded.send(smtp(down=True))
    assert done.exit_code == 1
    assert "Not sent yet (6)" in done.output
    assert "no connection to 127.0.0.1" in done.output


@pytest.mark.parametrize("stage", ["MAIL", "RCPT", "DATA", "BODY", "ACCEPTED"])
def test_a_kill_at_each_stage(graded, smtp, stage):
    server = smtp()

    def kill(_):
        if len(server.messages) == (3 if stage == "ACCEPTED" else 2):
            process.kill()
            process.wait()
            return "drop"

    server.on[stage] = kill
    process = start(graded, server)
    assert process.wait() == -signal.SIGKILL
    server.on.clear()
    done = graded.send(server)
    assert ("Unknown, and not sent again (1):\n  s3" in done.output) == (
        stage in ("BODY", "ACCEPTED")
    )
    assert server.recipients == [to for to in graded.everyone if (to, stage) != (S3, "BODY")]


def test_ctrl_c_finishes_the_message_in_hand(graded, smtp):
    server = smtp()
    server.on["BODY"] = lambda to: process.send_signal(signal.SIGINT) if to == S3 else None
    process = start(graded, server)
    process.wait()
    assert graded.send(server).exit_code == 0
    assert server.recipients == graded.everyone


def test_two_runs_at_once_cannot_both_send(graded, smtp):
    server, sending, go_on = smtp(), threading.Event(), threading.Event()

    def stall(_):
        sending.set()
        go_on.wait(60)

    server.on["BODY"] = stall
    first = start(graded, server)
    assert sending.wait(60)
    second = graded.send(server)
    go_on.set()
    assert (first.wait(), second.exit_code) == (0, 2)
    assert "Another grader command is mailing" in second.output
    assert server.recipients == graded.everyone
