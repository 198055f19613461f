"""The poker_hands data files, and an instructor's own."""

import gzip
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from poker_parts import hand_values, maker, poker_hands, reference

OURS = "6♠ Q♥ 6♣ T♦ 4♥ 1\nT♥ J♥ K♥ Q♥ A♥ 9\n"
UCI = "2,6,1,12,4,6,3,10,1,4,1\n1,10,1,11,1,13,1,12,1,1,9\n"
READ = (["6♠ Q♥ 6♣ T♦ 4♥", "T♥ J♥ K♥ Q♥ A♥"], [1, 9])


@pytest.fixture(scope="module")
def million():
    return gzip.decompress(poker_hands.FULL.read_bytes()).decode("utf-8").splitlines()


def read(folder, data):
    path = folder / "hands.txt"
    path.write_bytes(data if isinstance(data, bytes) else data.encode("utf-8"))
    dataset = poker_hands.load(path, False)
    return dataset.hands, dataset.categories


def test_the_committed_files_are_what_the_script_makes(million):
    groups = maker.by_category(million)
    assert len(million) == 1_000_000
    assert all(groups)
    assert million[:5000] == list(islice(maker.deal(), 5000))
    sample = gzip.decompress(poker_hands.SAMPLE.read_bytes())
    assert sample == maker.as_bytes(maker.stratified(groups))
    assert maker.PRACTICE.read_bytes() == maker.as_bytes(maker.practice(groups))


@pytest.mark.slow
def test_the_whole_million_is_what_the_script_makes(million):
    assert million == list(islice(maker.deal(), 1_000_000))


def test_the_sample_holds_every_rare_hand(million):
    full, sample = poker_hands.load(None, True), poker_hands.load(None, False)
    assert f"{full.hands[-1]} {full.categories[-1]}" == million[-1]
    assert (len(full.hands), len(full.categories), len(sample.hands)) == (10**6, 10**6, 10**4)
    everywhere, sampled = Counter(full.categories), Counter(sample.categories)
    assert all(sampled[category] == everywhere[category] for category in range(4, 10))
    assert [int(reference.PokerHand(hand.split())) for hand in sample.hands] == sample.categories


def test_labels_are_confirmed_rightly_for_every_value():
    labels = [poker_hands.classify(hand.split()) for hand in hand_values.HANDS]
    assert labels == [value.category for value in hand_values.VALUES]


@pytest.mark.parametrize("category", [6, "6", "full house", " Full_House", "full-house"])
def test_lines_of_one_category(million, category):
    expected = [line for line in million[:10_000] if line.endswith("6")][:3]
    assert list(poker_hands.lines(3, category)) == expected


def test_lines_from_the_start(million):
    assert list(poker_hands.lines(4, None)) == million[:4]
    assert list(poker_hands.lines(0, None)) == []
    assert [line[-1] for line in poker_hands.lines(2, 0)] == ["0", "0"]


@pytest.mark.parametrize(
    ("count", "category", "message"),
    [(1, "10", "9 royal flush"), (1, "pear", "no category 'pear'"), (-1, None, "0 hands or more")],
)
def test_lines_refuses_at_once(count, category, message):
    with pytest.raises(ValueError, match=message):
        poker_hands.lines(count, category)


@pytest.mark.parametrize(
    "data",
    [
        OURS,
        OURS.replace("\n", "\r\n").encode("utf-16"),
        OURS.replace("\n", "\r").encode("utf-8-sig"),
        OURS.replace(" ", "\t").replace("T", "10").replace("♥", "♥\ufe0f"),
        "# week 3\n\nCard 1,Card 2,Card 3,Card 4,Card 5,Label\n" + OURS.replace(" ", ", "),
        "6s Qh 6c Td 4h 1\nth jh kh qh ah 9",
        gzip.compress(OURS.encode("utf-8"), mtime=0),
        UCI,
        "sep=;\nS1;C1;S2;C2;S3;C3;S4;C4;S5;C5;CLASS\n" + UCI.replace(",", ";") + ";;;;\n",
        UCI.replace(",", '.0","'),
    ],
    ids=range(10),
)
def test_an_instructors_file_however_it_was_saved(tmp_path, data):
    assert read(tmp_path, data) == READ


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (OURS.replace("A♥ 9", "A♥ 8"), r"line 2 .*label is '8'.* is 9 \(royal flush\). Correct"),
        (UCI.replace("4,1\n", "4,0\n"), r"line 1 .*label is '0'.* is 1 \(one pair\)"),
        (OURS.replace("Q♥ 6♣", "Z♥ 6♣"), "line 1 .*'Z♥' is not a card. Write a rank"),
        (OURS.encode("cp1252", "replace"), r"line 1 .*'6\?' is not a card.*UTF-8"),
        (UCI.replace("1,13", "1,14"), "line 2 .*'1,14' is not a card. Write a suit"),
        ("#N/A" + UCI[1:], "line 1 .*'#N/A,6' is not a card"),
        (OURS.replace("6♣", "6♠"), "line 1 .*6♠ is there twice"),
        (OURS.replace(" 1\n", "\n"), "line 1 .*this line has 5"),
        (OURS + "the end\n", "line 3 .*this line has 2"),
        ("\n", "holds no hands"),
        (b"PK\x03\x04", "save it as CSV"),
        (gzip.compress(OURS.encode("utf-8"), mtime=0)[:20], "cannot be read"),
    ],
    ids=range(12),
)
def test_a_faulty_file_is_refused(tmp_path, data, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, data)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    cards=st.lists(st.sampled_from(maker.DECK), min_size=5, max_size=5, unique=True),
    label=st.integers(0, 9),
    separator=st.sampled_from([" ", ",", "; ", "\t", "|"]),
)
def test_only_the_right_label_is_accepted(tmp_path_factory, cards, label, separator):
    folder, line = tmp_path_factory.mktemp("own"), separator.join([*cards, str(label)])
    if label == int(reference.PokerHand(cards)):
        assert read(folder, line) == ([" ".join(cards)], [label])
    else:
        with pytest.raises(ValueError, match="the label is"):
            read(folder, line)
