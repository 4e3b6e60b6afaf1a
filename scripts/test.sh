#!/usr/bin/env bash
# Installs what is missing, builds Shoal in build/test, and runs the tests on every device.
# Arguments go to CMake: scripts/test.sh -DSHOAL_SANITIZE=address,undefined
source "$(dirname "$0")/common.sh"

install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}" \
    clang libcmocka-dev vulkan-validationlayers libopenmpi-dev openmpi-bin
enter_python
install_wgpu

# The CUDA back end's tests need its headers and NVRTC, but no GPU.
export CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
if [[ ! -f $CUDA_HOME/include/nvrtc.h ]]; then
    CUDA_HOME=$PWD/build/cuda/nvidia/cu13
    wheels=(nvidia-cuda-{nvrtc,runtime,cccl,crt}'==13.0.*')
    if [[ ! -d $CUDA_HOME ]]; then
        say "Installing with pip, in build/cuda: ${wheels[*]}"
        pip install -q --target build/cuda "${wheels[@]}"
    fi
    export LD_LIBRARY_PATH=$CUDA_HOME/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
SHOAL_TEST_NVRTC=$(find -H "$CUDA_HOME"/lib* -maxdepth 1 -name 'libnvrtc.so.*' -print -quit)
export SHOAL_TEST_NVRTC

folder=${TEST_FOLDER:-build/test}
build "$folder" -DSHOAL_TESTS=ON -DSHOAL_PYTHON=ON -DPython_EXECUTABLE="$(command -v python3)" "$@"

# A back end that is listed and has no device fails the tests.
export SHOAL_TEST_BACKENDS=${SHOAL_TEST_BACKENDS-vulkan,opencl,opengl,webgpu}
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
export VK_LAYER_SETTINGS_PATH=$PWD/tests/vk_layer_settings.txt
export LSAN_OPTIONS=suppressions=$PWD/tests/driver_leaks.txt:print_suppressions=0
# LeakSanitizer can crash as it guesses the size of a loaded library's thread-local storage.
export ASAN_OPTIONS=intercept_tls_get_addr=0
# Each workgroup on lavapipe frees a few bytes that hold two pages, and the quarantine counts only
# the bytes. At its usual size it would fill the machine's memory.
ASAN_OPTIONS+=:quarantine_size_mb=8
export UBSAN_OPTIONS=print_stacktrace=1

# Left to itself, the CPU device interprets kernels as small as these.
say "Testing the CPU device's compiled tier"
SHOAL_HOST_TIER=compiled SHOAL_TEST_DEVICE=host ctest --test-dir "$folder" -j "$JOBS" --timeout 600 \
    --output-on-failure --no-tests=error -L device -E 'cuda|opencl|opengl|vulkan|host_|^random$'

say "Testing"
ctest --test-dir "$folder" -j "$JOBS" --timeout 600 --output-on-failure --no-tests=error
