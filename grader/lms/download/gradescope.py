"""Gradescope's export: a folder for each submission, and one file that says whose they are."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

import msgspec
from msgspec import Struct

from grader.base.errors import UserError
from grader.intake.upload import Entry
from grader.lms.download.formats import DownloadEntry, Submitter
from grader.text import decode, one_line

METADATA = "submission_metadata.yml"


class _Person(Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Submission(Struct, rename=":{}".format):
    submitters: list[_Person] | str = ""  # text if nobody was matched to it
    created_at: str = ""


def read_export(metadata: Entry, files: list[Entry]) -> list[DownloadEntry]:
    by_folder = defaultdict(list)
    for file in files:
        folder, _, rest = file.name.partition("/")
        by_folder[folder].append((file.name, replace(file, name=rest or folder)))
    submissions, pieces = _read_metadata(metadata), []
    for folder, own in by_folder.items():
        submission = submissions.get(folder, _Submission())
        people = [] if isinstance(submission.submitters, str) else submission.submitters
        submitters = [_submitter(person, folder if people[1:] else "") for person in people]
        time = _time(submission.created_at)
        doubt = "" if time else f"Lateness is not known: {METADATA} has no time for {folder}."
        for submitter in submitters or [Submitter(folder, name=folder.removesuffix(".py"))]:
            pieces += [DownloadEntry(n, submitter, f, time, time_doubt=doubt) for n, f in own]
    return pieces


def _read_metadata(metadata: Entry) -> dict[str, _Submission]:
    import yaml  # slow to import

    try:
        # This loader leaves every value as text, so an id keeps its zeros and no tag is obeyed.
        loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        found = yaml.load(decode(metadata.read())[0], loader)
        return msgspec.convert(found, dict[str, _Submission])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise UserError(
            f"{METADATA} cannot be read: {one_line(str(error))}. Export the submissions from "
            "Gradescope again."
        ) from error


def _submitter(person: _Person, group: str) -> Submitter:
    ids = tuple(id for id in (person.sid, person.email.lower()) if id not in ("", "~", "null"))
    key, name = ids[0] if ids else person.name, one_line(person.name)
    return Submitter(key, "gradescope", name, ids, person.email.lower(), group)


def _time(text: str) -> datetime | None:
    import yaml

    try:
        time = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        return None
    return time.replace(tzinfo=time.tzinfo or timezone.utc) if isinstance(time, datetime) else None
