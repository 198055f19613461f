"""Turns scripted games into `Cases`, with the answers of the model.

A player always places its own bets, since a solution may keep its own record of them.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from random import Random
from typing import NamedTuple

from craps_model import Model

from grader import Cases

PASS, MARTINGALE = "CrapsPlayerPass", "CrapsMartingale"
POINTS = (4, 5, 6, 8, 9, 10)
MINIMUMS = (10, 5, 25, 1, 15)

ANSWERS: dict[str, Callable[[Model], object]] = {
    "str(table)": lambda model: model.table,
    "bool(player.playing())": lambda model: model.playing,
    "player.lossCount": lambda model: model.losses,
    "player.stake": lambda model: model.stake,
    "player.roundsToGo": lambda model: model.rounds,
    "placed": lambda model: model.placed,
}


class Scene(NamedTuple):
    """A game up to some moment. `then` is a new stake and count of rounds, set at that moment."""

    totals: Sequence[int] = ()
    then: tuple[int | Fraction, int] | None = None
    minimum: int = 10
    limit: int = 300
    stake: int = 1000
    rounds: int = 20


def play(kind: str, scene: Scene, bets: int) -> Model:
    model = Model(kind == MARTINGALE, scene.minimum, scene.limit, scene.stake, scene.rounds)
    for total in scene.totals:
        model.throw(total)
    if scene.then:
        model.money, model.rounds = scene.then
    for _ in range(bets):
        model.bet()
    return model


def cases(kind: str, scenes: list[Scene], *asks: str, bets: int = 0) -> Cases:
    """Play each scene, call placeBets() `bets` times more, and ask for `asks` as one tuple."""
    lines = [
        "table = CrapsTable(minimum=$minimum, limit=$limit)",
        "game = CrapsGame(Dice.scripted($totals), table)",
        f"player = {kind}(table)",
        "player.stake, player.roundsToGo = $stake, $rounds",
    ]
    inputs = dict(zip(Scene._fields, zip(*scenes, strict=True), strict=True))
    inputs["totals"] = [list(scene.totals) for scene in scenes]
    if any(inputs["totals"]):
        lines.append("game.play(player, $throws)")
        inputs["throws"] = [len(scene.totals) for scene in scenes]
    if any(then := inputs.pop("then")):
        lines.append("player.stake, player.roundsToGo = $new_stake, $new_rounds")
        inputs["new_stake"], inputs["new_rounds"] = zip(*then, strict=True)
    lines += ["placed = player.placeBets()"] * bets
    answers = []
    for scene in scenes:
        model = play(kind, scene, bets)
        answer = tuple(ANSWERS[ask](model) for ask in asks)
        answers.append(answer if len(asks) > 1 else answer[0])
    return Cases(setup="\n".join(lines), inputs=inputs, expect={", ".join(asks): answers})


def given_the_bets(expected: tuple[object, str], actual: tuple[object, str]) -> bool:
    """Compare (answer, bets). A wrong or extra bet has a check of its own, and is let off here."""
    (_, due), (_, placed) = expected, actual
    return expected == actual or (placed != due and placed.count("$") >= due.count("$"))


def sessions(count: int = 60) -> list[Scene]:
    """Random games at many tables, shortest first, in which time and money often run out."""
    rng = Random(2)
    scenes = []
    for number in range(count):
        throws, minimum = 2 + number // 2, rng.choice(MINIMUMS)
        scenes.append(
            Scene(
                totals=[rng.randint(1, 6) + rng.randint(1, 6) for _ in range(throws)],
                minimum=minimum,
                limit=minimum * rng.choice((1, 4, 30)) + rng.randrange(10),
                stake=rng.randrange(minimum, 20 * minimum),
                rounds=rng.randint(throws // 2, throws + 3),
            )
        )
    return scenes
