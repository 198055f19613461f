"""A game of craps with two bets: the Pass Line, and the odds behind it.

This package is given: read it, but leave it as it is. game.py is the place to start.
`python -m craps` lets your players loose in it.
"""

from craps.bet import Bet
from craps.dice import Dice, Throw
from craps.game import PASS_LINE, CrapsGame
from craps.outcome import Outcome
from craps.simulator import Simulator
from craps.table import CrapsTable, InvalidBet

__all__ = [
    "PASS_LINE",
    "Bet",
    "CrapsGame",
    "CrapsTable",
    "Dice",
    "InvalidBet",
    "Outcome",
    "Simulator",
    "Throw",
]
