import enum
import json
from collections import Counter, namedtuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.sandbox.inside import wire

keys = st.none() | st.booleans() | st.integers() | st.text() | st.fractions() | st.binary()
values = st.recursive(
    keys | st.floats(allow_nan=False),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=12,
)


def crossed(value):
    return wire.decode(json.loads(wire.dumps(wire.encode(value))))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(values)
def test_plain_values_cross_unchanged(value):
    assert repr(crossed(value)) == repr(value)


@pytest.mark.parametrize("last", ["", "7♦", "two\nlines", "\ud800", 5, None])
def test_long_lists_of_text_cross_unchanged(last):
    texts = ["a b"] * 200 + [last]
    assert crossed(texts) == texts and crossed([texts, 1]) == [texts, 1]


def test_a_subclass_crosses_as_its_base():
    class Agreeable(str):
        def __eq__(self, other):
            return True

        def __str__(self):
            return "forged"

    rank = enum.IntEnum("Rank", "ACE")
    sent = [rank.ACE, namedtuple("Pair", "a b")(1, {2}), Counter("aa"), Agreeable("text")]
    assert repr(crossed(sent)) == "[1, (1, {2}), {'a': 2}, 'text']"


def test_other_objects_do_not_cross():
    with pytest.raises(wire.NotPlain):
        wire.encode([1, {"key": object()}])


@pytest.mark.parametrize("data", [{"eval": "1"}, {}, {"fraction": ["1e999999999"]}, {"set": [[1]]}])
def test_malformed_data_raises(data):
    with pytest.raises((KeyError, ValueError, TypeError)):
        wire.decode(data)
