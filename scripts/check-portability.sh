#!/usr/bin/env bash
# The checks that are too slow for CI, on x86-64 Debian. Name some, or none for all:
#   parts    each optional part left out in turn
#   windows  a cross-build with MinGW, run under Wine
#   aarch64  a cross-build, run under QEMU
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
# the parts that link to libraries, which Debian does not have for these systems.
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
        wineserver --wait
        # Wine's Vulkan needs a display.
        for program in shared.exe static.exe; do
            expect_squares env SHOAL_DEVICE=vulkan xvfb-run -a sh -c "wine $program; wineserver --wait"
        done
        expect_squares env SHOAL_DEVICE=opencl wine shared.exe
        wineserver --wait
    )
}

check_aarch64() {
    install_missing gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    cross_build aarch64 Linux aarch64-linux-gnu
    (
        cd "$work/aarch64"
        export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
        qemu-aarch64 os.exe
        # There is no Arm driver here, so it gets as far as looking for one.
        qemu-aarch64 static.exe 2>message || grep 'no device' message
    )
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

(($#)) || set -- parts windows aarch64 glslang clean
for name; do
    say "Checking $name"
    "check_$name"
done
