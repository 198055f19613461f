"""The bundled course's poker hands, so that the benchmark needs no copy of them."""

from grader.course import Course

_bundled = Course.open().dataset("poker_hands")
load, lines = _bundled.load, _bundled.lines
