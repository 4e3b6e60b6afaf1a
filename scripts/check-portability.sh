#!/usr/bin/env bash
# The checks that are too slow for CI, on x86-64 Debian. Name some, or none for all:
#   parts    each optional part left out in turn
#   windows  the zip, a program compiled as MSVC would, and the tests, all under Wine
#   macos    the library, the command and the tests link
#   wheel    the wheel and the tarball in a fresh Debian root with only Python; needs micromamba,
#            and to be root
#   aarch64  a cross-build, with the device suites on both of the CPU device's tiers under QEMU
#   bare     the README's first example in a fresh Debian root with no driver and no compiler;
#            needs to be root
#   clean    the README's two commands in a fresh Debian root; needs to be root
source "$(dirname "$0")/common.sh"
work=$PWD/build/portability
mkdir -p "$work"
install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}"

# from_readme FILE prints the sample of that name.
from_readme() {
    awk -v tag="file=$1" '/^```$/ { inside = 0 } inside; /^```/ && $2 == tag { inside = 1 }' README.md
}

# expect_squares COMMAND... runs the README's kernel, which must be in the working folder.
expect_squares() {
    "$@" run square.wgsl --threads 4 --set scale=10 --out y=- | xargs | grep -x '0 10 40 90'
}

# minimal_root FOLDER PACKAGE,...
minimal_root() {
    install_missing debootstrap
    [[ -d $1 ]] || debootstrap --variant=minbase --include="$2" bookworm "$1" >/dev/null
    from_readme square.wgsl >"$1/square.wgsl"
}

check_parts() {
    local part other options
    for part in VULKAN CUDA OPENCL OPENGL WEBGPU GLSL SPIRV; do
        options=()
        for other in VULKAN CUDA OPENCL OPENGL WEBGPU GLSL SPIRV; do
            options+=("-DSHOAL_$other=$([[ $other == "$part" ]] && echo OFF || echo ON)")
        done
        build "$work/parts" -DCMAKE_BUILD_TYPE=None -DSHOAL_WERROR=ON "${options[@]}"
        "$work/parts/examples/add"
    done
}

# build_tests SYSTEM adds the tests and examples to the build that package.sh has made.
build_tests() {
    PKG_CONFIG_LIBDIR=$PWD/build/package/$1/prefix/lib/pkgconfig \
        build "build/package/$1/shoal" -DSHOAL_{TESTS,EXAMPLES}=ON -DPython_EXECUTABLE="$(command -v python3)"
}

check_windows() {
    install_missing wine wine64 xvfb xauth clang unzip
    enter_python
    scripts/package.sh windows
    local folder=$PWD/build/package/windows unpacked=$work/windows device
    export WINEPREFIX=$work/wine WINEDEBUG=-all LC_ALL=C.UTF-8
    # PoCL would have LLVM take the signals with which Wine ends a program's threads.
    export POCL_SIGFPE_HANDLER=0
    winecfg -v win10

    say "The zip"
    rm -rf "$unpacked"
    unzip -q build/dist/shoal-*-windows-x86_64.zip -d "$unpacked"
    mv "$unpacked"/*/* "$unpacked"
    from_readme square.wgsl >"$unpacked/bin/square.wgsl"
    clang --target=x86_64-pc-windows-msvc -std=c11 -ffreestanding -Wall -Wextra -Wpedantic -Werror \
        -Wno-missing-field-initializers -I"$unpacked/include" -c tests/abi/msvc.c -o "$unpacked/msvc.obj"
    x86_64-w64-mingw32-gcc-posix "$unpacked"/{msvc.obj,lib/shoal.lib} -o "$unpacked/bin/msvc.exe"
    wine "$unpacked/bin/msvc.exe"
    wineserver --wait
    # Wine's Vulkan needs a display.
    for device in host opencl vulkan; do
        (cd "$unpacked/bin" && SHOAL_DEVICE=$device expect_squares xvfb-run -a wine shoal.exe)
        wineserver --wait
    done

    build_tests windows
    # The first program starts Wine's services, and ctest would wait for them to close its output.
    WINEPATH="Z:$folder/shoal;Z:$folder/prefix/bin" SHOAL_TEST_BACKENDS=vulkan,opencl xvfb-run -a \
        sh -c 'wineserver --persistent=60 && wineboot && "$@"' - \
        ctest --test-dir "$folder/shoal" -j "$JOBS" --timeout 900 --output-on-failure --no-tests=error
}

check_macos() {
    enter_python
    scripts/package.sh macos
    build_tests macos
}

check_wheel() {
    local root=$work/python top
    enter_python
    scripts/package.sh linux
    minimal_root "$root" python3,python3-venv
    rm -rf "${root:?}"/{env,wheels,shoal-*}
    pip download -q --only-binary=:all: --python-version 3.11 -d "$root/wheels" build/dist/shoal-*manylinux*.whl
    from_readme square.py >"$root/square.py"
    cp bench/kernels/add.comp "$root"
    # The loader needs /proc to find the libraries beside a program.
    inside() {
        unshare --mount-proc="$root/proc" chroot "$root" env -i PATH=/env/bin:/usr/bin "$@"
    }
    inside sh -ec '! command -v cc; python3 -m venv /env; /env/bin/pip install -q --no-index /wheels/*'
    inside python3 square.py | grep -Fx '[ 0. 10. 40. 90.]'
    expect_squares inside shoal
    inside shoal compile add.comp --emit spirv -o add.spv
    inside shoal check add.spv >/dev/null

    say "The tarball"
    tar -xf build/dist/shoal-*-linux-x86_64.tar.gz -C "$root"
    top=$(echo "$root"/shoal-*)
    from_readme square.c >"$root/square.c"
    # shellcheck disable=SC2046 # the flags are several words
    cc "$root/square.c" $(PKG_CONFIG_PATH=$top/lib/pkgconfig pkg-config --cflags --libs shoal) -o "$root/square"
    inside env LD_LIBRARY_PATH="${top#"$root"}/lib" ./square | grep -x '0 10 40 90'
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
    # The backward scan is another suite's program, run with other settings.
    mapfile -t suites < <(ctest --test-dir "$folder" -N -L device -E _backwards 2>/dev/null |
        awk '/Test +#/ { print "test_" $3 }')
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
    local root=$work/bare folder=$work/release
    build "$folder" -DSHOAL_EXAMPLES=OFF
    minimal_root "$root" libpng16-16,libjpeg62-turbo,libcjson1
    cp "$folder/shoal" "$root/usr/bin"
    expect_squares chroot "$root" env -i PATH=/usr/bin shoal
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

(($#)) || set -- parts windows macos wheel aarch64 bare clean
for name; do
    say "Checking $name"
    "check_$name"
done
