"""Run in copydetect's own environment: programs as JSON on stdin, each pair's scores on stdout."""

import io
import json
import sys
from itertools import combinations

from copydetect import CodeFingerprint, compare_files


def fingerprint(text, k, boilerplate=None):
    return CodeFingerprint("work.py", k, 1, boilerplate, language="python", fp=io.StringIO(text))


starter, programs, k = json.load(sys.stdin)
known = list(fingerprint(starter, k).hashes)
prints = [fingerprint(program, k, known) for program in programs]
json.dump([list(map(float, compare_files(*p)[1])) for p in combinations(prints, 2)], sys.stdout)
