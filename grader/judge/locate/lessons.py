"""What an edit did to one version of the code is a sign of what it will do to the next."""

from grader.judge.locate.edits.source import Candidate
from grader.judge.locate.probes import is_crash
from grader.judge.locate.trials import Measured
from grader.judge.locate.versions import Version

# What is added to the cost of an edit that did each of these.
_HELPED, _DID_NOTHING, _CRASHED = -0.6, 0.4, 2.5


class Lessons:
    def __init__(self) -> None:
        self._added: dict[object, float] = {}

    def note(self, version: Version, edit: Candidate, run: Measured, helps: bool) -> None:
        """`run` is that of the version's first target."""
        before = version.measured[version.targets[0]].outcome
        if helps:
            self._added[_place(version, edit)] = _HELPED
        elif not is_crash(before):  # else the edit may not have had its chance
            added = _CRASHED if is_crash(run.outcome) else _DID_NOTHING * (run.outcome == before)
            self._added.setdefault(_place(version, edit), added)

    def applied(self, version: Version, edits: list[Candidate]) -> list[Candidate]:
        """The edits, with their costs changed."""
        if not version.path:
            return edits
        changes = ((edit, self._added.get(_place(version, edit))) for edit in edits)
        return [e._replace(cost=e.cost + added) if added else e for e, added in changes]


def _place(version: Version, edit: Candidate) -> object:
    """The same in all versions that have the edit's lines."""
    data = version.program.files[edit.file]
    first, last = data.rfind(b"\n", 0, edit.start) + 1, data.find(b"\n", edit.end)
    lines = data[first:last]
    alike_above = data.count(lines, 0, first)
    return edit.file, lines, alike_above, edit.start - first, edit.end - first, edit.new
