"""The part `refactory`: how often we, and BRAFAR, locate the fault in real students' programs.

Both tools get the same 30 seeded right programs of the class; we get them in `correct/`. Our
repaired program is the student's with the proved edits applied in order.
BRAFAR and the counting run the students' programs without a sandbox.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Literal

from benchmarks import brafar
from benchmarks.counting import Rules, Verdict
from benchmarks.edits import applied
from benchmarks.lab import Files, Lab
from benchmarks.refactory import FILE, programs, write_exercise
from benchmarks.searching import batch, search
from benchmarks.table import Row
from grader.scores.result import Result

Setting = Literal["reference", "class"]

TUNED, HELD_OUT = (1, 2, 3), (4, 5)
# Places among the shuffled failing programs. Those before them were tuned on.
_KEPT_APART = {4: range(152, 298), 5: range(54, 108)}
_TUNED_SAMPLE, _QUICK_SAMPLE, _CLASS_SIZE = range(40), 2, 30
_TARGETS: dict[Setting, int] = {"reference": 65, "class": 75}
_NAMES: dict[Setting, str] = {"reference": "reference alone", "class": "with the class"}


@dataclass(frozen=True)
class Outcome:
    """What a tool made of one failing program."""

    question: int
    id: str
    text: str
    repaired: str | None
    verdict: Verdict
    seconds: float  # of CPU. Ours is the mean of the batch
    result: Result | None = None  # ours
    untrue: Sequence[str] = ()  # the claims in it


def refactory(lab: Lab) -> Iterator[Row]:
    size = _QUICK_SAMPLE if lab.quick else None
    apart = {number: places[:size] for number, places in _KEPT_APART.items()}
    for setting in _TARGETS:
        mine = [one for number in HELD_OUT for one in ours(lab, number, setting, apart[number])]
        peer = (
            [o for n in HELD_OUT for o in theirs(lab, n, setting, apart[n])] if lab.brafar else []
        )
        yield from held_out_rows(setting, mine, peer)
        if peer and setting == "class":
            shipped = [o for n in HELD_OUT for o in theirs(lab, n, setting, apart[n], True)]
            what = "Held out, with the class: our CPU against BRAFAR with its patch sizes"
            yield Row(what, _cpu(mine) / _cpu(shipped), "×")
    for setting in _TARGETS:
        mine = [o for number in TUNED for o in ours(lab, number, setting, _TUNED_SAMPLE[:size])]
        yield from _our_rows(f"Tuned on, {_NAMES[setting]}: ", mine)
    yield _full_marks(lab)


def ours(lab: Lab, number: int, setting: Setting, places: range = _TUNED_SAMPLE) -> list[Outcome]:
    """Grade a question's failing programs at these places of a seeded order."""
    question = _question(lab, number)
    right, wrong = programs(question, "correct"), programs(question, "wrong")
    classmates = [right[id] for id in _classmates(question, setting)]
    exercise = write_exercise(question, lab.folder(), correct=classmates)
    graded = search(lab, exercise, {id: {FILE: wrong[id]} for id in _failing(question, places)})
    rules, seconds, outcomes = Rules.of(question), graded.seconds / len(graded.results), []
    for id, result in graded.results.items():
        text, repaired = wrong[id].decode("utf-8"), _repaired(graded.files[id], result)
        verdict = rules.verdict(text, repaired)
        outcomes.append(
            Outcome(number, id, text, repaired, verdict, seconds, result, graded.untrue[id])
        )
    return outcomes


def theirs(
    lab: Lab, number: int, setting: Setting, places: range, as_shipped: bool = False
) -> list[Outcome]:
    """Give BRAFAR the same programs as `ours` gets."""
    question = _question(lab, number)
    wrong = [question / f"code/wrong/{id}.py" for id in _failing(question, places)]
    right = [question / f"code/correct/{id}.py" for id in _classmates(question, setting)]
    rules, outcomes = Rules.of(question), []
    repairs = brafar.repairs(lab, question, wrong, right, as_shipped)
    for path, (repaired, seconds) in zip(wrong, repairs, strict=True):
        text = path.read_text(encoding="utf-8")
        verdict = rules.verdict(text, repaired)
        outcomes.append(Outcome(number, path.stem, text, repaired, verdict, seconds))
    return outcomes


def held_out_rows(
    setting: Setting, mine: Sequence[Outcome], peer: Sequence[Outcome]
) -> Iterator[Row]:
    what = f"Held out, {_NAMES[setting]}: "
    yield from _our_rows(what, mine, _TARGETS[setting])
    if peer:
        yield _located(f"{what}located by BRAFAR", peer)
        stopped = sum(one.seconds >= brafar.SECONDS for one in peer)
        detail = f"{stopped} of {len(peer):,} stopped at {brafar.SECONDS} s"
        yield Row(f"{what}CPU of BRAFAR, mean", _cpu(peer), detail=detail)
        most = 1 if setting == "class" else None
        yield Row(f"{what}our CPU against BRAFAR", _cpu(mine) / _cpu(peer), "×", most)


def _our_rows(what: str, mine: Sequence[Outcome], least: int | None = None) -> Iterator[Row]:
    yield _located(f"{what}located", mine, least)
    verdicts = [one.verdict for one in mine]
    proofs = sum(bool(one.result and one.result.edits) for one in mine)
    bypass, fresh = verdicts.count("bypasses"), verdicts.count("fails fresh")
    detail = (
        f"{bypass} bypass and {fresh} fail, of {proofs:,}. Other misses: "
        f"{verdicts.count('fails examples')} leave an example failing, "
        f"{verdicts.count('too large')} are too large"
    )
    yield Row(
        f"{what}proofs that bypass, or fail on fresh inputs", bypass + fresh, "", None, detail
    )
    yield Row(f"{what}untrue claims of edits", sum(len(one.untrue) for one in mine), "", 0)
    yield Row(f"{what}CPU of the search, mean", _cpu(mine))


def _located(what: str, outcomes: Sequence[Outcome], least: int | None = None) -> Row:
    found: dict[int, list[bool]] = {}
    for one in outcomes:
        found.setdefault(one.question, []).append(one.verdict == "located")
    detail = "; ".join(f"question {n}: {sum(each)} of {len(each)}" for n, each in found.items())
    return Row(what, 100 * sum(map(sum, found.values())) / len(outcomes), "%", None, detail, least)


def _cpu(outcomes: Sequence[Outcome]) -> float:
    return mean(one.seconds for one in outcomes)


def _full_marks(lab: Lab) -> Row:
    full: list[bool] = []
    for number in (*TUNED, *HELD_OUT):
        question = _question(lab, number)
        work = {id: {FILE: text} for id, text in programs(question, "correct").items()}
        results = batch(lab, write_exercise(question, lab.folder()), work).results
        full += [result.status == "graded" and not result.causes for result in results.values()]
    detail = f"{sum(full):,} of {len(full):,}"
    return Row("Correct programs with full marks", 100 * mean(full), "%", None, detail, 100)


def _repaired(files: Files, result: Result) -> str | None:
    edits = [edit for edit in result.edits or () if not edit.is_rival]
    return applied(files, edits)[FILE].decode("utf-8") if edits else None


def _question(lab: Lab, number: int) -> Path:
    assert lab.refactory
    return lab.refactory / f"question_{number}"


@cache
def _failing(question: Path, places: range) -> list[str]:
    """Some `wrong` programs pass every example."""
    rules, wrong = Rules.of(question), programs(question, "wrong")
    ids = (id for id in _shuffled(wrong) if not rules.passes(wrong[id].decode(), rules.examples))
    return list(islice(ids, places.start, places.stop))


def _classmates(question: Path, setting: Setting) -> list[str]:
    return _shuffled(programs(question, "correct"))[:_CLASS_SIZE] if setting == "class" else []


def _shuffled(by_id: Mapping[str, bytes]) -> list[str]:
    return random.Random(0).sample(sorted(by_id), len(by_id))
