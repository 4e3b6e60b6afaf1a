#!/usr/bin/env bash
# Runs the tests of threads and order under ThreadSanitizer, which needs a build of its own.
source "$(dirname "$0")/common.sh"

install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}" libcmocka-dev python3
folder=${1:-build/threads}
cmake -S . -B "$folder" --log-level=WARNING -DSHOAL_TESTS=ON -DSHOAL_SANITIZE=thread \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1'
cmake --build "$folder" -j "$JOBS" --target test_load test_order test_streams test_tuning test_profile
export TSAN_OPTIONS=suppressions=$PWD/tests/driver_races.txt
ctest --test-dir "$folder" -j "$JOBS" --output-on-failure --no-tests=error \
    -R '^(load|order|streams|tuning|profile)$'
