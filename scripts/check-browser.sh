#!/usr/bin/env bash
# Builds Shoal with Emscripten in build/browser, and tests it in headless Chromium: the README's
# program, the playground and the device suites. Arguments go to pytest, as in -k readme.
source "$(dirname "$0")/common.sh"
source scripts/libraries.sh

install_missing cmake make pkg-config libxxhash-dev spirv-headers chromium
enter_python
pip install -q playwright
if ! command -v emcc >/dev/null; then
    from_conda "$PWD/build/emscripten" emscripten=4
    PATH=$PATH:$PWD/build/emscripten/bin
    # The Binaryen that comes with it is too old for it.
    from_conda "$PWD/build/binaryen" 'binaryen>=121'
    export EM_BINARYEN_ROOT=$PWD/build/binaryen
fi
unpack_sources

folder=$PWD/build/browser
build "$folder" -DCMAKE_TOOLCHAIN_FILE="$(em-config EMSCRIPTEN_ROOT)/cmake/Modules/Platform/Emscripten.cmake" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="$(command -v node)" -DSHOAL_WERROR=ON -DSHOAL_TESTS=ON \
    -DCMOCKA_SOURCE="$SOURCES/cmocka"

say "Testing in $(chromium --version)"
SHOAL_BUILD_FOLDER=$folder pytest -q -p no:cacheprovider tests/browser "$@"
