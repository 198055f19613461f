"""Grades as plain CSV."""

import csv
import io
import re
from collections.abc import Iterable
from fractions import Fraction

from grader.lms.roster.member import ClassMember
from grader.scores.result import Result, exact, rounded
from grader.text import one_line

Grade = tuple[ClassMember, Result]
_KINDS = ("style", "git", "late", "manual")


def as_plain_cell(text: str) -> str:
    """Keep a spreadsheet from taking `text` for a formula, whichever separator it splits at."""
    return re.sub(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@])', r"\1'", text)


def grades_csv(grades: Iterable[Grade]) -> bytes:
    """One row a student, by id. A student who is not graded has a status and no numbers.

    A last column for credit for slips is added only if somebody has such credit.
    """
    grades = sorted(grades, key=lambda grade: grade[0].id)
    has_slips = any(a.kind == "slip" for _, result in grades for a in result.adjustments)
    extra = ["slip"] if has_slips else []
    about = ["id", "name", "email", "username", "status"]
    rows = [[*about, "score", "max_points", "points", *_KINDS, "attention", *extra]]
    for student, result in grades:
        texts = [student.id, student.name, student.email, student.username, result.status]
        numbers = [result.score, result.max_points, result.points]
        for kind in (*_KINDS, *extra):
            parts = (exact(a.points) for a in result.adjustments if a.kind == kind)
            numbers.append(rounded(sum(parts, Fraction())))
        shown = [str(number) if result.status == "graded" else "" for number in numbers]
        *texts, attention = (as_plain_cell(one_line(text)) for text in [*texts, result.attention])
        usual = len(shown) - len(extra)
        rows.append([*texts, *shown[:usual], attention, *shown[usual:]])
    return csv_bytes(rows)


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
