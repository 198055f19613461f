"""An LMS course's services: its class list (Names and Roles) and its gradebook."""

import time
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct

from grader.course.settings import Registration
from grader.lms.lti.calling import SECONDS, Answer, LmsError, Outage, call, is_same_host
from grader.lms.lti.keys import OwnKey
from grader.lms.lti.launch import Named
from grader.lms.lti.values import LmsCourse, LmsUser, Score

_GRADEBOOK = "https://purl.imsglobal.org/spec/lti-ags/scope/"
_SCORES, _RESULTS = f"{_GRADEBOOK}score", f"{_GRADEBOOK}result.readonly"
_COLUMNS, _READ_COLUMNS = f"{_GRADEBOOK}lineitem", f"{_GRADEBOOK}lineitem.readonly"
_MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = (_SCORES, _RESULTS, _COLUMNS, _READ_COLUMNS, _MEMBERS)
_INSTRUCTOR = quote("http://purl.imsglobal.org/vocab/lis/v2/membership#Instructor", safe="")
_MOST_PAGES = 2000


class _Token(Struct):
    access_token: str
    expires_in: float | str | None = None


class _Member(Named, kw_only=True):
    user_id: str | int
    roles: list[str] = []
    status: str | None = None
    lis_person_sourcedid: str | int | None = None
    ext_user_username: str | None = None


class _Members(Struct):
    members: list[_Member]


class _Column(Struct, rename="camel"):
    id: str
    resource_id: str | None = None


class _Result(Struct, rename="camel"):
    user_id: str | int
    result_score: float | None = None
    result_maximum: float | None = None


class Services:
    """Each method raises `LmsError`. With `seconds`, all calls together take no longer."""

    def __init__(
        self, registration: Registration, course: LmsCourse, key: OwnKey, seconds: float = 0
    ) -> None:
        self.registration, self.course, self.key = registration, course, key
        self._end = time.monotonic() + (seconds or float("inf"))
        self._tokens: dict[str, tuple[str, float]] = {}  # by scope, each with its end

    def members(self, only_staff: bool = False) -> list[LmsUser]:
        """Everyone who is active in the course. An LMS may give them all even with `only_staff`."""
        if not self.course.members_url:
            raise LmsError(
                "The LMS does not offer its class list. Switch on Names and Roles for this tool "
                "there, and open one of its links again."
            )
        url, kind = self.course.members_url, "lti-nrps.v2.membershipcontainer"
        url = _with_query(url, f"role={_INSTRUCTOR}") if only_staff else url
        found: dict[str, _Member] = {}
        for page in self._pages(url, _MEMBERS, kind):
            for one in page.read(_Members).members:
                if (one.status or "Active").lower() == "active":  # once for each section, perhaps
                    found.setdefault(str(one.user_id), one).roles += one.roles
        return [
            one.user(subject, one.roles, one.lis_person_sourcedid, one.ext_user_username)
            for subject, one in found.items()
        ]

    def columns(self) -> dict[str, str]:
        """By address, the exercise that each of our columns was made for."""
        scope = next((one for one in (_READ_COLUMNS, _COLUMNS) if one in self.course.scopes), None)
        if not (scope and self.course.columns_url):
            return {}
        pages = self._pages(self.course.columns_url, scope, "lis.v2.lineitemcontainer")
        return {one.id: one.resource_id or "" for page in pages for one in page.read(list[_Column])}

    def has_column(self, column: str) -> bool:
        scope = _READ_COLUMNS if _READ_COLUMNS in self.course.scopes else _COLUMNS
        try:
            self._call("GET", column, scope, {"Accept": _media("lis.v2.lineitem")})
        except LmsError as error:
            if error.status not in (404, 410):
                raise
            return False
        return True

    def send(self, column: str, subject: str, score: Score | None) -> None:
        """None takes a grade back. Only grades go: Moodle drops one on hearing of "pending"."""
        body: dict[str, Any] = {"userId": subject, "timestamp": _stamp(datetime.now(timezone.utc))}
        if score:
            body |= {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
            body |= {"scoreGiven": score.points, "scoreMaximum": score.most}
            body |= (
                {"submission": {"submittedAt": _stamp(score.submitted)}} if score.submitted else {}
            )
        else:
            body |= {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
        headers = {"Content-Type": _media("lis.v1.score")}
        content = msgspec.json.encode(body)
        self._call("POST", _below(column, "scores"), _SCORES, headers, content=content)

    def share_held(self, column: str, subject: str) -> float | None:
        """The grade that the LMS holds, as a share of its maximum."""
        url = _with_query(_below(column, "results"), f"user_id={quote(subject, safe='')}")
        for page in self._pages(url, _RESULTS, "lis.v2.resultcontainer"):
            for one in page.read(list[_Result]):
                if str(one.user_id) == subject and one.result_score is not None:
                    return one.result_score / (one.result_maximum or 1)
        return None

    def _pages(self, url: str, scope: str, kind: str) -> Iterator[Answer]:
        seen = {url}
        while True:
            yield (page := self._call("GET", url, scope, {"Accept": _media(kind)}))
            if not page.next_page:
                return
            is_endless = page.next_page in seen or len(seen) > _MOST_PAGES
            if is_endless or not is_same_host(url, page.next_page):
                raise LmsError("The pages of the LMS's list go round, or lead to another host.")
            seen.add(url := page.next_page)

    def _call(
        self, method: str, url: str, scope: str, headers: dict[str, str], **content: Any
    ) -> Answer:
        token, end = self._tokens.get(scope, ("", 0))
        is_kept = time.monotonic() < end
        signed = headers | {"Authorization": f"Bearer {token if is_kept else self._token(scope)}"}
        try:
            return call(method, url, signed, self._seconds(), **content)
        except LmsError as error:
            if error.status != 401:
                raise
            del self._tokens[scope]
            if not is_kept:
                raise Outage(
                    f"{error} Check that the tool is active, with all its services."
                ) from error
        return self._call(method, url, scope, headers, **content)

    def _token(self, scope: str) -> str:
        own = self.registration
        claims = {"iss": own.client_id, "sub": own.client_id, "aud": own.audience or own.token_url}
        form = {"grant_type": "client_credentials", "scope": scope}
        form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        form["client_assertion"] = self.key.sign(claims)
        try:
            token = call("POST", own.token_url, seconds=self._seconds(), data=form).read(_Token)
        except Outage:
            raise
        except LmsError as error:
            fix = "Check that the LMS can reach this site, and that the tool has all its services."
            raise Outage(f"The LMS gives us no access. {error} {fix}") from error
        lasts = token.expires_in if isinstance(token.expires_in, float) else 600
        self._tokens[scope] = token.access_token, time.monotonic() + 0.9 * lasts
        return token.access_token

    def _seconds(self) -> float:
        return min(SECONDS, self._end - time.monotonic())


def _media(kind: str) -> str:
    return f"application/vnd.ims.{kind}+json"


def _below(column: str, name: str) -> str:
    """Moodle's addresses of columns end in a query."""
    path, mark, query = column.partition("?")
    return f"{path.rstrip('/')}/{name}{mark}{query}"


def _with_query(url: str, part: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{part}"


def _stamp(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds")
