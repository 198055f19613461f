"""The plots and pasted pictures of a notebook that was handed in."""

from flask import Response, abort, url_for

from grader.classroom.current import CurrentExercise
from grader.lms.roster.member import ClassMember
from grader.report.code import picture_in
from grader.web.context import exercise, me_in, record_of, student_in, user
from grader.web.routes import MEMBERS, Routes

routes = Routes("pictures", "/exercises/<name>")


def pictures_address(live: CurrentExercise, student: ClassMember, digest: str) -> str:
    """A picture's key goes after it."""
    return url_for("pictures.picture", name=live.name, id=student.id, digest=digest, key="k")[:-1]


@routes.page("/pictures/<id>/<digest>/<key>", MEMBERS)
def picture(name: str, id: str, digest: str, key: str) -> Response:
    """A student gets only those of their own attempts, whatever `id` says."""
    live = exercise(name)
    attempts = record_of(live).attempts
    student = student_in(live, id) if user().is_staff else me_in(live)
    if digest not in (attempt.digest for attempt in attempts.of(student)):
        abort(404)
    found = picture_in(attempts.submission(digest).handed_in, key) or abort(404)
    return Response(found.data, mimetype=found.kind)
