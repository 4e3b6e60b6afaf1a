#!/usr/bin/env bash
# The checks that are too slow for CI, on x86-64 Debian. Name some, or none for all:
#   parts    each optional part left out in turn
#   windows  a cross-build with MinGW, run under Wine
#   aarch64  a cross-build, with the device suites on both of the CPU device's tiers under QEMU
#   bare     the README's first example in a fresh Debian root with no driver and no compiler;
#            needs to be root
#   glslang  a build against conda-forge's glslang; needs micromamba
#   clean    the README's two commands in a fresh Debian root; needs to be root
source "$(dirname "$0")/common.sh"
work=$PWD/build/portability
mkdir -p "$work"
install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}"

expect_squares() {
    local printed
    printed=$("$@" | tr -d '\r')
    [[ $printed == "0 1 4 9" ]] || { echo "$1 printed '$printed'" >&2 && return 1; }
    echo "ran a kernel: $*"
}

check_parts() {
    local part other options
    for part in VULKAN CUDA OPENCL OPENGL GLSL SPIRV; do
        options=()
        for other in VULKAN CUDA OPENCL OPENGL GLSL SPIRV; do
            options+=("-DSHOAL_$other=$([[ $other == "$part" ]] && echo OFF || echo ON)")
        done
        build "$work/parts" -DCMAKE_BUILD_TYPE=None -DSHOAL_WERROR=ON "${options[@]}"
        "$work/parts/examples/add"
    done
}

# cross_build NAME SYSTEM TRIPLET makes the library, the test of src/os and a program. It leaves out
# the parts that link to libraries, which Debian does not have for Windows.
cross_build() {
    local folder=$work/$1 compiler=$3-gcc
    mkdir -p "$folder/headers"
    ln -sf /usr/include/{vulkan,vk_video,CL,spirv,xxhash.h} "$folder/headers"
    build "$folder" -DCMAKE_SYSTEM_NAME="$2" -DCMAKE_C_COMPILER="$compiler" -DSHOAL_WERROR=ON \
        -DCMAKE_C_FLAGS="-isystem $folder/headers" -D{VULKAN,OPENCL}_HEADERS="$folder/headers" \
        -DSHOAL_{GLSL,SPIRV,OPENGL,COMMAND,EXAMPLES}=OFF
    cmake --build "$folder" --target shoal_internal
    "$compiler" -Iinclude -Isrc tests/os/os.c "$folder/libshoal_internal.a" -lm -o "$folder/os.exe"
    "$compiler" -Iinclude tests/package/consumer/main.c -L"$folder" -lshoal -o "$folder/shared.exe"
    "$compiler" -Iinclude tests/package/consumer/main.c "$folder/libshoal.a" -lm -o "$folder/static.exe"
}

check_windows() {
    install_missing gcc-mingw-w64-x86-64-win32 wine wine64 xvfb xauth
    cross_build windows Windows x86_64-w64-mingw32
    (
        cd "$work/windows"
        export WINEPREFIX=$PWD/wine WINEDEBUG=-all LC_ALL=C.UTF-8
        wine os.exe
        expect_squares env SHOAL_DEVICE=host wine static.exe
        wineserver --wait
        # Wine's Vulkan needs a display.
        for program in shared.exe static.exe; do
            expect_squares env SHOAL_DEVICE=vulkan xvfb-run -a sh -c "wine $program; wineserver --wait"
        done
        expect_squares env SHOAL_DEVICE=opencl wine shared.exe
        wineserver --wait
    )
}

# unpack_arm_packages FOLDER PACKAGE... leaves the system's own list of architectures alone.
unpack_arm_packages() {
    local root=$1 package
    shift
    [[ ! -d $root/usr ]] || return 0
    mkdir -p "$root"/apt/{lists/partial,cache}
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
        -o Dir::State::Lists="$root/apt/lists" -o Dir::State::status=/dev/null
        -o Dir::Cache="$root/apt/cache" -o APT::Sandbox::User="$(id -un)")
    apt-get "${options[@]}" update
    (cd "$root/apt" && apt-get "${options[@]}" download "$@")
    for package in "$root"/apt/*.deb; do
        dpkg -x "$package" "$root"
    done
}

check_aarch64() {
    install_missing g{cc,++}-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    local folder=$work/aarch64 root=$work/arm64 tier
    local libraries=$root/usr/lib/aarch64-linux-gnu
    unpack_arm_packages "$root" libcmocka{0,-dev} glslang-{dev,tools} spirv-{headers,tools} libxxhash-dev
    PKG_CONFIG_LIBDIR=$libraries/pkgconfig PKG_CONFIG_SYSROOT_DIR=$root \
        cmake -S . -B "$folder" --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
        -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64 -DCMAKE_PREFIX_PATH="$root/usr" \
        -DCMAKE_{C,CXX}_FLAGS="-O1 -isystem $root/usr/include" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_{EXE,SHARED}_LINKER_FLAGS="-L$libraries" \
        -DSHOAL_{WERROR,TESTS}=ON -DSHOAL_{VULKAN,CUDA,OPENCL,OPENGL,COMMAND,EXAMPLES}=OFF
    local suites
    mapfile -t suites < <(ctest --test-dir "$folder" -N -L device 2>/dev/null | awk '/Test +#/ { print "test_" $3 }')
    cmake --build "$folder" -j "$JOBS" --target test_os "${suites[@]}"
    (
        export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu SHOAL_CC=aarch64-linux-gnu-gcc
        export QEMU_SET_ENV=LD_LIBRARY_PATH=$libraries
        ctest --test-dir "$folder" -R '^os$' --output-on-failure --no-tests=error
        # One suite needs a second device, and one starts programs, which QEMU does not follow.
        for tier in interpreter compiled; do
            SHOAL_HOST_TIER=$tier ctest --test-dir "$folder" -L device -j "$JOBS" --timeout 900 \
                -E '^(choosing|processes)$' --output-on-failure --no-tests=error
        done
    )
}

check_bare() {
    install_missing debootstrap
    local root=$work/bare folder=$work/release
    build "$folder" -DSHOAL_EXAMPLES=OFF
    [[ -d $root ]] ||
        debootstrap --variant=minbase --include=libpng16-16,libjpeg62-turbo,libcjson1 bookworm "$root" >/dev/null
    cp -a "$folder"/libshoal.so* "$root/usr/lib"
    cp "$folder/shoal" "$root/usr/bin"
    awk '/^```$/ { inside = 0 } inside; /^```wgsl file=square.wgsl$/ { inside = 1 }' README.md \
        >"$root/square.wgsl"
    chroot "$root" env -i PATH=/usr/bin sh -c \
        '! command -v cc && shoal run square.wgsl --threads 4 --set scale=10 --out y=- | xargs' |
        grep -x '0 10 40 90'
}

check_glslang() {
    local prefix=$work/conda
    [[ -d $prefix ]] || micromamba create -q -y -p "$prefix" -c conda-forge glslang spirv-tools
    "$prefix/bin/glslang" --version
    build "$work/glslang" -DCMAKE_BUILD_TYPE=None -DSHOAL_WERROR=ON -DSHOAL_TESTS=ON \
        -Dglslang_DIR="$prefix/lib/cmake/glslang" -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_{EXE,SHARED}_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
    ctest --test-dir "$work/glslang" -R 'glsl|example_from' --output-on-failure --no-tests=error
}

check_clean() {
    install_missing debootstrap git
    local root=$work/root file
    rm -rf --one-file-system "$root"
    debootstrap --variant=minbase --include=ca-certificates bookworm "$root" >/dev/null
    # The root reaches packages in whatever way this machine does.
    for file in /etc/{hosts,resolv.conf,pip.conf} /usr/local/share/ca-certificates; do
        [[ ! -e $file ]] || cp -RLT "$file" "$root$file"
    done
    git archive --prefix=shoal/ HEAD | tar -x -C "$root"
    # The mounts end with their namespace.
    unshare --mount --mount-proc="$root/proc" sh -ec "
        mount --rbind /sys '$root/sys'
        mount --rbind /dev '$root/dev'
        chroot '$root' env -i HOME=/root PATH=/usr/sbin:/usr/bin ${PIP_CERT:+PIP_CERT=$PIP_CERT} \
            sh -ec 'update-ca-certificates; cd /shoal; scripts/demo.sh; scripts/test.sh'"
}

(($#)) || set -- parts windows aarch64 glslang bare clean
for name; do
    say "Checking $name"
    "check_$name"
done
