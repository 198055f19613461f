"""An exercise's rubric: what people mark, the most points for each, and its items."""

from collections import Counter
from collections.abc import Iterator

from flask import request
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.base.errors import UserError
from grader.classroom.current import CurrentExercise
from grader.classroom.marks.rubric import RubricChoices, set_item
from grader.classroom.rules.changing import edit_file
from grader.classroom.rules.in_force import RulesRequest
from grader.lms.roster.member import letters_only
from grader.scores.marking import Item
from grader.scores.result import Points, read_points
from grader.text import listed
from grader.web.asking import shown_first
from grader.web.context import done, exercise, page, record_of, stored, user
from grader.web.forms import Choice, Form, Line, Number, Text, Tick, Whole, read, read_fields
from grader.web.routes import INSTRUCTORS, Routes

routes = Routes("rubric", "/staff/exercises/<name>/rubric")

_EMPTY_ROWS = 4


class MarksForm(Form):  # type: ignore[misc]
    rescale = Choice("Marks", ("scale", "keep"))
    drop = Tick()


class ItemForm(Form):  # type: ignore[misc]
    item = Whole("Item", 0)


@routes.page("", INSTRUCTORS)
def show(name: str) -> str:
    live = exercise(name)
    record, rows = record_of(live), [*live.rules.rubric.items(), *[("", "")] * _EMPTY_ROWS]
    markings = [record.marking.of(student) for student in live.students]
    return page(
        "staff/rubric",
        live=live,
        rows=rows,
        marked=Counter(name for marking in markings for name in marking.marks),
        items=[item for item in record.items.values() if item.criterion in live.rules.rubric],
        uses=Counter(id for marking in markings for id in marking.items),
    )


@routes.form("", INSTRUCTORS, back=show)
def save(name: str) -> Response:
    live, form = exercise(name), read(MarksForm)
    own, (rubric, renamed) = live.exercise, _edited_rubric(live)
    if list(rubric.items()) == list(live.rules.rubric.items()):
        return done("The rubric is as it was.", ".show", name=name)
    own.overridden(replace(own.overrides, rubric=rubric))  # raises if it does not suit the exercise
    log = record_of(live).marking
    marked = {
        one for student in live.students for one in log.of(student).marks
    } & live.rules.rubric.keys()
    now = {one: rubric.get(renamed.get(one, one)) for one in sorted(marked)}
    if (lost := [repr(one) for one in now if now[one] is None]) and not form.drop.data:
        raise UserError(
            f"There are marks for {listed(lost)}, which would no longer count. Keep the criterion, "
            'or tick "Leave out marks whose criterion is gone".'
        )
    resized = [repr(one) for one in now if now[one] not in (None, live.rules.rubric[one])]
    if resized and not form.rescale.data:
        raise UserError(
            f"There are marks for {listed(resized)}. Choose below what becomes of them."
        )
    criteria = listed(f"{criterion} ({most})" for criterion, most in rubric.items())
    what = f"Set the rubric of {own.name} to: {criteria or 'nothing'}."
    choices = RubricChoices(renamed, scales=form.rescale.data != "keep")
    rules = RulesRequest(out=live.out, reads_class_list=False, rubric=choices)
    under = ("exercises", own.name)
    account = shown_first(
        lambda asker: edit_file(stored(), {"rubric": rubric}, asker, what, under, rules)
    )
    return done(" ".join(["The rubric is saved.", *account.lines]), ".show", name=name)


@routes.form("/items", INSTRUCTORS, back=show)
def save_item(name: str) -> Response:
    id = read(ItemForm).item.data or 0
    fields = {
        "text": Line(longest=200),
        "of": Text(),
        "takes": Number("Points", "Give its points."),
    }
    text, criterion, points = read_fields(
        **{f"{key}-{id}": one for key, one in fields.items()}
    ).values()
    record = record_of(exercise(name))
    if id and id not in record.items:
        raise UserError("That item is gone. Add it again.")
    set_item(record, Item(id, criterion, text, abs(points)), user().name)
    return done("The item is saved, for everyone who has it.", ".show", name=name)


def _edited_rubric(live: CurrentExercise) -> tuple[dict[str, Points], dict[str, str]]:
    """Only the rows that were changed count, so an older tab undoes nothing. Also the renames."""
    rows: dict[object, tuple[str, Points]] = {n: (n, most) for n, most in live.rules.rubric.items()}
    for row, (was, was_most), (name, most) in _typed_rows(live):
        if (was, was_most) == (name, most) or not (was or name):
            continue
        if was and rows.get(was) != (was, was_most):
            if (name, most) in rows.values() or (not name and was not in rows):
                continue  # it was sent twice
            raise UserError(f"Someone has changed {was!r} meanwhile. Open the tab Rubric again.")
        if not name:
            del rows[was]
        elif most is None or not 0 < most <= 100_000:
            raise UserError(f"Give {name!r} the most points that it can earn, such as 3.")
        elif was or rows.get(name) != (name, most):
            rows[was or int(row)] = name, most
    names = [letters_only(name) for name, _ in rows.values()]
    for (name, _), letters in zip(rows.values(), names, strict=True):
        if not letters or names.count(letters) > 1:
            raise UserError(f"{name!r} needs a name of its own, with a letter or a digit.")
    rubric, old = dict(rows.values()), live.rules.rubric
    # A name that stays keeps its marks, in whichever row it is now.
    moved = ((str(was), name) for was, (name, _) in rows.items() if was in old)
    return rubric, {was: name for was, name in moved if was not in rubric and name not in old}


_Row = tuple[str, Points | None]


def _typed_rows(live: CurrentExercise) -> Iterator[tuple[int, _Row, _Row]]:
    """Each row as the page showed it, and as it is now."""
    shown = dict(enumerate(live.rules.rubric.items(), 1))
    for row in (row for row in range(1, 1000) if f"criterion-{row}" in request.form):
        [name] = read_fields(**{f"criterion-{row}": Line(longest=200)}).values()
        [most] = read_fields(**{f"most-{row}": Number(f"Points for {name!r}")}).values()
        was: _Row = shown.get(row, ("", None))
        if f"was-{row}" in request.form:
            was = request.form[f"was-{row}"], read_points(request.form.get(f"was-most-{row}", ""))
        yield row, was, (name, most)
