"""Who is mailed, and with what."""

import pytest
from mailserver import USER, parse, text_of


def write_template(folder, name, text):
    (folder / "templates").mkdir(exist_ok=True)
    (folder / "templates" / name).write_text(text, encoding="utf-8")


def test_each_student_gets_their_own_report_with_the_score_first(graded, smtp):
    server = smtp()
    graded.send(server, "--reply-to", "Help <ta@example.edu>")
    [message] = server.to("s4@example.edu")
    assert (message["To"], message["Reply-To"]) == (
        "Zoë s4 <s4@example.edu>",
        "Help <ta@example.edu>",
    )
    assert message["Subject"] == "Shapes: 4/10"
    assert "4/10" in text_of(message)[:100].replace(" ", "")
    for part in message.iter_parts():
        assert part.get_content_charset() == "utf-8"
        assert "Area ♦" in part.get_content()


def test_preview_files_and_sample_mark_nothing_as_sent(graded, smtp, tmp_path):
    server = smtp()
    preview = graded.mail("--smtp", server.url, "--from", USER)
    assert "s2 Zoë s2 <s2@example.edu>  Shapes: 2/10" in preview.output
    graded.mail("--eml", "eml")
    assert parse((tmp_path / "eml/s5.eml").read_bytes())["Subject"] == "Shapes: 5/10"
    assert server.connections == 0
    graded.send(server, "--sample", USER, "--only", "s2")
    assert server.messages[0]["Subject"] == "[Sample] Shapes: 2/10"
    assert server.recipients == [USER]
    graded.send(server)
    assert server.recipients == [USER, *graded.everyone]


def test_only_a_change_in_what_it_says_or_where_it_goes_sends_again(graded, smtp):
    server = smtp()
    graded.send(server)
    graded.grade("s1", 1, files={"shapes.py": "ab" * 32}, versions={"python": "3.99"})
    graded.grade("s2", 9)
    graded.grade("s3", 3, email="new@example.edu")
    graded.send(server)
    graded.grade("s2", 2)
    graded.send(server)
    assert server.recipients[6:] == ["s2@example.edu", "new@example.edu", "s2@example.edu"]


def test_a_wait_for_the_server_is_explained(graded, smtp):
    server, replies = smtp(), ["421 4.7.0 Busy", "451 4.3.0 Greylisted"]
    server.on["RCPT"] = lambda to: replies.pop(0) if replies else None
    done = graded.send(server)
    assert sorted(server.recipients) == graded.everyone
    assert "Trying s1 again shortly: the server answered: 421 4.7.0 Busy." in done.output
    assert "Trying s2 again shortly: the server answered: 451" in done.output


def test_who_is_held_back_and_why(graded, smtp):
    server = smtp()
    graded.grade("s1", 0, status="grader_error", attention="The suite crashed.")
    graded.grade("s2", 2, attention="Two files compete.")
    graded.grade("s3", 3, email="")
    graded.grade("s4", 4, email="s4@example.edu\r\nRCPT TO:<eve@example.org>")
    graded.grade("s7", None)
    done = graded.send(server)
    assert (done.exit_code, server.recipients) == (1, graded.everyone[4:])
    for reason in ("suite crashed", "files compete", "no email", "not one valid", "no submission"):
        assert reason in done.output
    graded.send(server, "--missing", "--flagged", "--resend-unknown")
    assert server.recipients[2:] == ["s2@example.edu", "s7@example.edu"]


@pytest.mark.parametrize("supported", [True, False])
def test_an_address_with_accents(graded, smtp, supported):
    server = smtp(enable_SMTPUTF8=supported)
    graded.grade("s1", 1, email="zoë@example.edu")
    done = graded.send(server)
    assert server.recipients == ["zoë@example.edu"] * supported + graded.everyone[1:]
    assert ("non-ASCII" in done.output) != supported


def test_settings_and_templates_come_from_the_course_folder(graded, smtp, tmp_path):
    server, course = smtp(), tmp_path / "course"
    course.mkdir()
    settings = f'[mail]\nsmtp = "{server.url}"\nfrom = "CS 12 <{USER}>"\n'
    (course / "course.toml").write_text(settings, encoding="utf-8")
    write_template(course, "report.txt.j2", "{{ result.score }} points\n.\n..\nBye")
    assert graded.mail("--send", "--course", course).exit_code == 0
    assert server.messages[0]["From"] == f"CS 12 <{USER}>"
    assert text_of(server.messages[0]).split() == ["1", "points", ".", "..", "Bye"]


@pytest.mark.parametrize("text", ["{% if %}", "{{ 1 / (result.score - 6) }}", "{{ nothing.here }}"])
def test_a_broken_template_sends_nothing(graded, smtp, tmp_path, text):
    server = smtp()
    write_template(tmp_path, "report.html.j2", text)
    done = graded.send(server)
    assert (done.exit_code, server.messages) == (2, [])
    assert "report.html.j2" in done.output
