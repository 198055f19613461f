# Carl Category (an invented student)
import math
from functools import *

@total_ordering
class PokerHand:
    def __init__(self, cards):
        self.cards = [c for c in cards]
        l = sorted("23456789TJQKA".index(c[0]) for c in cards)
        sum = 0
        for x in l:
            sum += l.count(x)
        Flush = len(set(c[1] for c in cards)) == 1; run = sum == 5 and (l[4]-l[0] == 4 or l == [0,1,2,3,12])
        self.n = {5:0, 7:1, 9:2, 11:3, 13:6, 17:7}[sum]
        if run == True: self.n = 4
        if Flush: self.n = 5
        if run and Flush: self.n = 9 if l[0] == 8 else 8
    def __contains__(self, card):
        return card in self.cards
    def __repr__(self):
        return "PokerHand(%s)" % self.cards
    def __int__(self):
        return self.n
    def describe(self):
        return ["high card", "one pair", "two pair", "three of a kind", "straight", "flush", "full house", "four of a kind", "straight flush", "royal flush"][self.n]
    def __str__(self):
        return " ".join(self.cards) + " (" + self.describe() + ")"
    def __eq__(self, other):
        return self.n == other.n
    def __lt__(self, other):
        return self.n < other.n
