#!/usr/bin/env bash
# Runs the device suites on drivers other than the system's, on x86-64 Debian. They all run on the
# CPU, and are unpacked in build/drivers. Name some, or none for all:
#   lavapipe     Vulkan, from conda-forge's current Mesa; needs micromamba
#   llvmpipe     OpenGL, from the same
#   zink         OpenGL on lavapipe, from the same; unlike llvmpipe it has subgroups
#   wgpu         WebGPU, on that lavapipe
#   pocl         OpenCL, from conda-forge's current PoCL; needs micromamba
#   intel        OpenCL, from Intel's runtime on PyPI
#   swiftshader  Vulkan, from Debian's Chromium
# SUITES=REGEX runs only some of the suites.
source "$(dirname "$0")/common.sh"
work=$PWD/build/drivers
mkdir -p "$work"
install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}" libcmocka-dev
enter_python

# Each of these installs its driver if need be, and makes it the only one of its back end.

use_lavapipe() {
    from_conda "$work/mesa" mesalib
    export SHOAL_TEST_DEVICE=vulkan VK_DRIVER_FILES=$work/mesa/share/vulkan/icd.d/lvp_icd.x86_64.json
    # An older Mesa would shorten the index of a cache that they shared, and so crash this one.
    export MESA_SHADER_CACHE_DIR=$work/mesa/cache
    # It needs a newer C++ library than the system's, which the tests would otherwise load first.
    export LD_PRELOAD=$work/mesa/lib/libstdc++.so.6
}

use_llvmpipe() {
    use_lavapipe
    export SHOAL_TEST_DEVICE=opengl LD_LIBRARY_PATH=$work/mesa/lib
    export __EGL_VENDOR_LIBRARY_FILENAMES=$work/mesa/share/glvnd/egl_vendor.d/50_mesa.json
}

use_zink() {
    use_llvmpipe
    export GALLIUM_DRIVER=zink MESA_LOADER_DRIVER_OVERRIDE=zink LIBGL_ALWAYS_SOFTWARE=1
}

use_wgpu() {
    use_lavapipe
    install_wgpu
    export SHOAL_TEST_DEVICE=webgpu
}

use_pocl() {
    from_conda "$work/pocl" pocl-cpu
    export SHOAL_TEST_DEVICE=opencl OCL_ICD_VENDORS=$work/pocl/etc/OpenCL/vendors
    export LD_PRELOAD=$work/pocl/lib/libstdc++.so.6 POCL_CACHE_DIR=$work/pocl/cache
}

use_intel() {
    [[ -d $work/intel ]] ||
        pip install -q --ignore-installed --prefix "$work/intel" intel-opencl-rt intel-cmplr-lib-rt
    # Its folder has Khronos's loader too, which adds the drivers in this list to the vendors'.
    export SHOAL_TEST_DEVICE=opencl LD_LIBRARY_PATH=$work/intel/lib
    export OCL_ICD_FILENAMES=$work/intel/lib/libintelocl.so OCL_ICD_VENDORS=$work/intel/none
}

use_swiftshader() {
    if [[ ! -d $work/chromium ]]; then
        (cd "$work" && apt-get download -qq chromium-common)
        dpkg -x "$work"/chromium-common_*.deb "$work/chromium"
        rm "$work"/chromium-common_*.deb
    fi
    export SHOAL_TEST_DEVICE=vulkan
    export VK_DRIVER_FILES=$work/chromium/usr/lib/chromium/vk_swiftshader_icd.json
}

build "$work/build" -DSHOAL_TESTS=ON -DPython_EXECUTABLE="$(command -v python3)" \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1' -DCMAKE_CXX_FLAGS='-O1 -g1'

(($#)) || set -- lavapipe llvmpipe zink wgpu pocl intel swiftshader
failed=()
for name; do
    say "Testing on $name"
    (
        "use_$name" &&
            others=$([[ $SHOAL_TEST_DEVICE == opencl ]] || echo '|^opencl_c|^emit_') &&
            "$work/build/shoal" devices --test --device "$SHOAL_TEST_DEVICE" &&
            ctest --test-dir "$work/build" -L device -R "${SUITES:-.}" -E "^host_|^cuda_$others" \
                -j "$JOBS" --timeout 900 --output-on-failure --no-tests=error
    ) || failed+=("$name")
done
((${#failed[@]} == 0)) || { say "Failed on: ${failed[*]}" && exit 1; }
