"""Python's built-in names as they were at the start.

A test may replace `sorted` or `len` to forbid it. A module of ours that runs meanwhile begins with
`__builtins__ = BUILTINS`, and so keeps the real ones.
"""

import builtins
from typing import Any

BUILTINS: Any = dict(vars(builtins))
