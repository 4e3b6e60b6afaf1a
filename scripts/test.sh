#!/usr/bin/env bash
# Installs what is missing, builds Shoal in build/test, and runs the tests on every device.
# Arguments go to CMake: scripts/test.sh -DSHOAL_SANITIZE=address,undefined
source "$(dirname "$0")/common.sh"

install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}" \
    libcmocka-dev vulkan-validationlayers libopenmpi-dev openmpi-bin
enter_python

# The CUDA back end's tests compile kernels, which takes NVRTC but no GPU.
if ! python3 -c 'import ctypes.util, sys; sys.exit(not ctypes.util.find_library("nvrtc"))' &&
    ! compgen -G '/usr/local/cuda/lib64/libnvrtc.so*' >/dev/null; then
    if [[ ! -d build/nvrtc ]]; then
        say "Installing with pip, in build/nvrtc: nvidia-cuda-nvrtc"
        pip install -q --target build/nvrtc 'nvidia-cuda-nvrtc==13.*'
    fi
    export LD_LIBRARY_PATH=$PWD/build/nvrtc/nvidia/cu13/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi

build build/test -DSHOAL_TESTS=ON -DSHOAL_PYTHON=ON -DPython_EXECUTABLE="$(command -v python3)" "$@"

# A back end that is listed and has no device fails the tests.
export SHOAL_TEST_BACKENDS=${SHOAL_TEST_BACKENDS-vulkan,opencl,opengl}
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
export VK_LAYER_SETTINGS_PATH=$PWD/tests/vk_layer_settings.txt
export LSAN_OPTIONS=suppressions=$PWD/tests/driver_leaks.txt:print_suppressions=0
export UBSAN_OPTIONS=print_stacktrace=1

say "Testing"
ctest --test-dir build/test -j "$JOBS" --timeout 600 --output-on-failure --no-tests=error
