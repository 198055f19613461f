"""The parts of the poker_hand exercise, loaded from their files for tests/exercises."""

import importlib.util
import sys
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parent.parent
EXERCISE = ROOT / "solutions" / "poker_hand"


def _load(path):
    spec = importlib.util.spec_from_file_location(f"poker_parts_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


reference = _load(EXERCISE / "poker_hand.py")
hand_values = _load(EXERCISE / "checks" / "hand_values.py")
poker_hands = _load(ROOT / "datasets" / "poker_hands.py")
with patch.object(sys, "path", [str(ROOT / "datasets"), *sys.path]):
    maker = _load(ROOT / "datasets" / "_make_poker_hands.py")
