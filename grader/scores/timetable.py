"""When an exercise stops taking one student's work."""

from collections.abc import Sequence
from datetime import timedelta

from grader.scores.lateness import latest, own_deadline
from grader.scores.rules import Allowance, Change, Rules


def own_close(
    rules: Rules,
    sections: Sequence[str],
    changes: Sequence[Change],
    allowance: Allowance,
    is_closed: bool,
) -> float | None:
    """The last second in which they can hand in, or None if there is none.

    Whatever moves their due date moves it as far. An exercise that `is_closed` by hand stays open
    only until their own due date, if that is later than the class's.
    """
    close = None if is_closed else rules.closing
    if not (close or is_closed):
        return None
    due, own = rules.deadline, own_deadline(rules.for_sections(sections), changes, allowance)
    extension, ends = latest(changes, "extension"), [close] if close else []
    if own and (not due or own > due):
        ends.append(own + timedelta(minutes=rules.late.grace_minutes))
        ends += [close + (own - due)] if close and due else []
    elif not own:  # with no due date, days count from the close
        days = allowance.days + (extension.days if extension else 0)
        ends += [close + timedelta(days=days)] if close else []
        ends += [extension.time] if extension and extension.time else []
    return max((end.timestamp() for end in ends), default=0)
