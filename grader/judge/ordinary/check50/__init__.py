"""Running an instructor's check50 checks, unchanged, as ordinary tests. check50 is not needed.

`api` stands in for the `check50` module. It is written from check50's documented behaviour.
"""

from grader.judge.ordinary.check50.checks import Checks

__all__ = ["Checks"]
