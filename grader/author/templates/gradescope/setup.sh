#!/usr/bin/env bash
# Run once, when Gradescope builds the image. It leaves the system's python3 as it is.
set -euo pipefail
umask 022

source=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
[ -f "$source/autograder.json" ] || source=${AUTOGRADER_ROOT:-/autograder}/source
root=$(dirname "$source")

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "The grader needs Python 3.10 or later. Choose Ubuntu 22.04 or a later base image." >&2
    exit 1
fi
if ! python3 -c 'import ctypes, ensurepip; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv libseccomp2
fi

# Outside source/, because student code may read the packages but never the course.
python3 -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$source/requirements.txt"

# A broken exercise fails the build, before any student meets it.
AUTOGRADER_ROOT=$root bash "$source/run_autograder" --prove
