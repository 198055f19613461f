"""The 40 small cases. The benchmark writes the other graders' tests from these very calls."""

from grader import Student, check

CATEGORY = "Count the cards of each rank, then look for straights and flushes."
ORDER = "Compare the categories, and then the ranks."
CARDS = "Both the rank and the suit must match."


@check(points=1, hint=CATEGORY)
def test_int_high_card(student: Student) -> None:
    """int() is 0 for high card."""
    student.expect("int(PokerHand('K♠ J♥ 8♦ 5♣ 2♠'.split()))", 0)


@check(points=1, hint=CATEGORY)
def test_int_one_pair(student: Student) -> None:
    """int() is 1 for one pair."""
    student.expect("int(PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split()))", 1)


@check(points=1, hint=CATEGORY)
def test_int_two_pair(student: Student) -> None:
    """int() is 2 for two pair."""
    student.expect("int(PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split()))", 2)


@check(points=1, hint=CATEGORY)
def test_int_three_of_a_kind(student: Student) -> None:
    """int() is 3 for three of a kind."""
    student.expect("int(PokerHand('7♠ 7♦ Q♣ 7♥ 2♠'.split()))", 3)


@check(points=1, hint=CATEGORY)
def test_int_straight(student: Student) -> None:
    """int() is 4 for straight."""
    student.expect("int(PokerHand('5♠ 6♥ 7♦ 8♣ 9♠'.split()))", 4)


@check(points=1, hint=CATEGORY)
def test_int_flush(student: Student) -> None:
    """int() is 5 for flush."""
    student.expect("int(PokerHand('2♦ 9♦ J♦ 4♦ Q♦'.split()))", 5)


@check(points=1, hint=CATEGORY)
def test_int_full_house(student: Student) -> None:
    """int() is 6 for full house."""
    student.expect("int(PokerHand('4♠ 4♥ 4♦ J♣ J♠'.split()))", 6)


@check(points=1, hint=CATEGORY)
def test_int_four_of_a_kind(student: Student) -> None:
    """int() is 7 for four of a kind."""
    student.expect("int(PokerHand('8♠ 8♥ 8♦ 8♣ 3♠'.split()))", 7)


@check(points=1, hint=CATEGORY)
def test_int_straight_flush(student: Student) -> None:
    """int() is 8 for straight flush."""
    student.expect("int(PokerHand('5♣ 6♣ 7♣ 8♣ 9♣'.split()))", 8)


@check(points=1, hint=CATEGORY)
def test_int_royal_flush(student: Student) -> None:
    """int() is 9 for royal flush."""
    student.expect("int(PokerHand('T♥ J♥ Q♥ K♥ A♥'.split()))", 9)


@check(points=1, hint=CATEGORY)
def test_describe_high_card(student: Student) -> None:
    """describe() names high card."""
    student.expect("PokerHand('K♠ J♥ 8♦ 5♣ 2♠'.split()).describe()", "high card")


@check(points=1, hint=CATEGORY)
def test_describe_one_pair(student: Student) -> None:
    """describe() names one pair."""
    student.expect("PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split()).describe()", "one pair")


@check(points=1, hint=CATEGORY)
def test_describe_two_pair(student: Student) -> None:
    """describe() names two pair."""
    student.expect("PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split()).describe()", "two pair")


@check(points=1, hint=CATEGORY)
def test_describe_three_of_a_kind(student: Student) -> None:
    """describe() names three of a kind."""
    student.expect("PokerHand('7♠ 7♦ Q♣ 7♥ 2♠'.split()).describe()", "three of a kind")


@check(points=1, hint=CATEGORY)
def test_describe_straight(student: Student) -> None:
    """describe() names straight."""
    student.expect("PokerHand('5♠ 6♥ 7♦ 8♣ 9♠'.split()).describe()", "straight")


@check(points=1, hint=CATEGORY)
def test_describe_flush(student: Student) -> None:
    """describe() names flush."""
    student.expect("PokerHand('2♦ 9♦ J♦ 4♦ Q♦'.split()).describe()", "flush")


@check(points=1, hint=CATEGORY)
def test_describe_full_house(student: Student) -> None:
    """describe() names full house."""
    student.expect("PokerHand('4♠ 4♥ 4♦ J♣ J♠'.split()).describe()", "full house")


@check(points=1, hint=CATEGORY)
def test_describe_four_of_a_kind(student: Student) -> None:
    """describe() names four of a kind."""
    student.expect("PokerHand('8♠ 8♥ 8♦ 8♣ 3♠'.split()).describe()", "four of a kind")


@check(points=1, hint=CATEGORY)
def test_describe_straight_flush(student: Student) -> None:
    """describe() names straight flush."""
    student.expect("PokerHand('5♣ 6♣ 7♣ 8♣ 9♣'.split()).describe()", "straight flush")


@check(points=1, hint=CATEGORY)
def test_describe_royal_flush(student: Student) -> None:
    """describe() names royal flush."""
    student.expect("PokerHand('T♥ J♥ Q♥ K♥ A♥'.split()).describe()", "royal flush")


@check(points=1, hint=ORDER)
def test_high_card_loses(student: Student) -> None:
    """High card loses to one pair."""
    student.expect(
        "PokerHand('K♠ J♥ 8♦ 5♣ 2♠'.split()) < PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_one_pair_loses(student: Student) -> None:
    """One pair loses to two pair."""
    student.expect(
        "PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split()) < PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split())", True
    )


@check(points=1, hint=ORDER)
def test_two_pair_loses(student: Student) -> None:
    """Two pair loses to three of a kind."""
    student.expect(
        "PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split()) < PokerHand('7♠ 7♦ Q♣ 7♥ 2♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_three_of_a_kind_loses(student: Student) -> None:
    """Three of a kind loses to straight."""
    student.expect(
        "PokerHand('7♠ 7♦ Q♣ 7♥ 2♠'.split()) < PokerHand('5♠ 6♥ 7♦ 8♣ 9♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_straight_loses(student: Student) -> None:
    """Straight loses to flush."""
    student.expect(
        "PokerHand('5♠ 6♥ 7♦ 8♣ 9♠'.split()) < PokerHand('2♦ 9♦ J♦ 4♦ Q♦'.split())", True
    )


@check(points=1, hint=ORDER)
def test_flush_loses(student: Student) -> None:
    """Flush loses to full house."""
    student.expect(
        "PokerHand('2♦ 9♦ J♦ 4♦ Q♦'.split()) < PokerHand('4♠ 4♥ 4♦ J♣ J♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_full_house_loses(student: Student) -> None:
    """Full house loses to four of a kind."""
    student.expect(
        "PokerHand('4♠ 4♥ 4♦ J♣ J♠'.split()) < PokerHand('8♠ 8♥ 8♦ 8♣ 3♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_four_of_a_kind_loses(student: Student) -> None:
    """Four of a kind loses to straight flush."""
    student.expect(
        "PokerHand('8♠ 8♥ 8♦ 8♣ 3♠'.split()) < PokerHand('5♣ 6♣ 7♣ 8♣ 9♣'.split())", True
    )


@check(points=1, hint=ORDER)
def test_straight_flush_loses(student: Student) -> None:
    """Straight flush loses to royal flush."""
    student.expect(
        "PokerHand('5♣ 6♣ 7♣ 8♣ 9♣'.split()) < PokerHand('T♥ J♥ Q♥ K♥ A♥'.split())", True
    )


@check(points=1, hint=CATEGORY)
def test_low_ace(student: Student) -> None:
    """The ace can be low."""
    student.expect("int(PokerHand('A♠ 2♥ 3♦ 4♣ 5♠'.split()))", 4)


@check(points=1, hint=CATEGORY)
def test_no_wrapping(student: Student) -> None:
    """Straights do not wrap."""
    student.expect("int(PokerHand('Q♠ K♥ A♦ 2♣ 3♠'.split()))", 0)


@check(points=1, hint=ORDER)
def test_lowest_straight(student: Student) -> None:
    """A low ace makes the lowest straight."""
    student.expect(
        "PokerHand('A♠ 2♥ 3♦ 4♣ 5♠'.split()) < PokerHand('2♠ 3♥ 4♦ 5♣ 6♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_kicker(student: Student) -> None:
    """Kickers break ties."""
    student.expect(
        "PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split()) < PokerHand('9♦ 9♣ K♠ 6♥ 3♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_pair_first(student: Student) -> None:
    """The pair counts before the kickers."""
    student.expect(
        "PokerHand('T♦ T♣ 4♠ 3♥ 2♠'.split()) < PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split())", False
    )


@check(points=1, hint=ORDER)
def test_three_first(student: Student) -> None:
    """In a full house, the three count first."""
    student.expect(
        "PokerHand('4♠ 4♥ 4♦ J♣ J♠'.split()) < PokerHand('5♠ 5♥ 5♦ 2♣ 2♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_tie(student: Student) -> None:
    """Suits break no ties."""
    student.expect(
        "PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split()) == PokerHand('2♥ 6♦ 9♣ 9♦ K♠'.split())", True
    )


@check(points=1, hint=ORDER)
def test_no_tie(student: Student) -> None:
    """One category is not enough for a tie."""
    student.expect(
        "PokerHand('9♠ 9♥ K♦ 6♣ 2♠'.split()) == PokerHand('J♠ J♥ K♦ 6♣ 2♠'.split())", False
    )


@check(points=1, hint=CARDS)
def test_holds(student: Student) -> None:
    """A hand holds its cards."""
    student.expect("'8♦' in PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split())", True)


@check(points=1, hint=CARDS)
def test_lacks_rank(student: Student) -> None:
    """A hand holds no other rank."""
    student.expect("'A♠' in PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split())", False)


@check(points=1, hint=CARDS)
def test_lacks_suit(student: Student) -> None:
    """A hand holds no other suit."""
    student.expect("'8♠' in PokerHand('K♥ 3♣ K♠ 8♦ 3♥'.split())", False)
