name: Build, test and package

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update -qq && apt-get install -qq -y git ca-certificates bzip2 curl python3
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  # The wheel and the tarball for Linux, the zip for Windows, and the tests of that zip under Wine.
  packages:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -qq -y git ca-certificates bzip2 curl python3
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/check-portability.sh wheel windows
      - uses: actions/upload-artifact@v4
        with:
          name: linux-and-windows
          path: build/dist

  windows:
    runs-on: windows-2022
    timeout-minutes: 60
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: >-
            toolchain:p cmake:p ninja:p xxhash:p spirv-headers:p spirv-tools:p glslang:p
            vulkan-headers:p opencl-headers:p libpng:p libjpeg-turbo:p cjson:p cmocka:p
            python-numpy:p python-pillow:p python-pytest:p
      - run: cmake -S . -B build -G Ninja -DSHOAL_TESTS=ON -DSHOAL_STATIC=OFF -DSHOAL_OPENGL=OFF
      - run: cmake --build build
      - run: ctest --test-dir build -j 4 --timeout 600 --output-on-failure --no-tests=error
      - run: cpack --config build/CPackConfig.cmake -B build/dist
      - uses: actions/upload-artifact@v4
        with:
          name: windows-msys2
          path: build/dist/*.zip

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: >-
          brew install ninja xxhash spirv-headers spirv-tools glslang vulkan-headers molten-vk
          opencl-headers libpng jpeg-turbo cjson cmocka
      - run: python3 -m venv build/venv && build/venv/bin/pip install -r scripts/requirements.txt
      - run: >-
          cmake -S . -B build -G Ninja -DSHOAL_TESTS=ON -DSHOAL_PYTHON=ON -DSHOAL_OPENGL=OFF
          -DPython_EXECUTABLE="$PWD/build/venv/bin/python3"
          -DCMAKE_PREFIX_PATH="$(brew --prefix);$(brew --prefix opencl-headers)"
          -DCMAKE_C_FLAGS="-isystem $(brew --prefix)/include"
      - run: cmake --build build
      - run: ctest --test-dir build -j 3 --timeout 600 --output-on-failure --no-tests=error
      - run: cpack --config build/CPackConfig.cmake -B build/dist
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: build/dist/*.tar.gz

  android:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y libxxhash-dev spirv-headers
      - run: mkdir -p build/headers && cp -r /usr/include/{spirv,xxhash.h} build/headers
      - run: >-
          cmake -S . -B build --toolchain "$ANDROID_NDK/build/cmake/android.toolchain.cmake"
          -DANDROID_ABI=arm64-v8a -DANDROID_PLATFORM=28 -DCMAKE_C_FLAGS="-isystem $PWD/build/headers"
          -DSHOAL_{GLSL,SPIRV,OPENGL,OPENCL,CUDA,COMMAND,EXAMPLES,STATIC}=OFF
      - run: cmake --build build -j 4
      - uses: actions/upload-artifact@v4
        with:
          name: android
          path: build/libshoal.so
