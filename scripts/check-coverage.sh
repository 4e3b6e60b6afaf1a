#!/usr/bin/env bash
# Runs the tests in build/coverage, and fails if they reach under 90% of the library's, the command's
# and the Python extension's lines.
source "$(dirname "$0")/common.sh"

export TEST_FOLDER=build/coverage
mkdir -p "$TEST_FOLDER"
find "$TEST_FOLDER" -name '*.gcda' -delete
scripts/test.sh -DCMAKE_BUILD_TYPE=None -DCMAKE_{C,CXX}_FLAGS='--coverage -fprofile-update=atomic'

enter_python
pip install -q --no-compile gcovr
gcovr "$TEST_FOLDER" --filter src/ --filter cli/ --filter python/ --fail-under-line 90
