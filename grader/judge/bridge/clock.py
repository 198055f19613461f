"""Keeping the time that messages take off the student's clock, and within a limit of its own."""

from time import thread_time

from grader.judge.session.session import Session

_THEIR_SHARE = 1.5  # the student's end packs and unpacks about as much as ours does
_CALL_FACTOR = 3  # our end of one call's callbacks may take this many times the call's limit
_SUBMISSION_FACTOR = 2


class Exchange:
    """The time of one operation, with all its callbacks."""

    def __init__(self, session: Session, limit: float) -> None:
        self._session, self._limit = session, limit
        self._began, self._ours = session.seconds, 0.0
        self._mark = thread_time()
        self.callbacks = 0

    def count(self) -> None:
        """Call it after each message."""
        session, now = self._session, thread_time()
        spent, self._mark = now - self._mark, now
        self._ours += spent
        session.count_crossing(spent, _THEIR_SHARE * spent)

    @property
    def is_over(self) -> bool:
        is_long = self._session.seconds - self._began > self._limit
        return is_long or self._ours > _CALL_FACTOR * self._limit

    @property
    def is_over_budget(self) -> bool:
        session = self._session
        return session.crossing_seconds > _SUBMISSION_FACTOR * session.limits.total_seconds
