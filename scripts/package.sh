#!/usr/bin/env bash
# Builds what Shoal ships into build/dist, on x86-64 Debian. Name some systems, or none for all:
#   linux    a wheel and a tarball, for glibc 2.28 or later; needs micromamba
#   windows  a zip, built with MinGW
#   macos    a tarball for arm64, built with Zig's clang, without GLSL, SPIR-V input or OpenGL
source "$(dirname "$0")/common.sh"
source scripts/libraries.sh

install_missing "${BUILD_PACKAGES[@]}" ninja-build ccache
enter_python
export CMAKE_GENERATOR=Ninja NINJA_STATUS=
export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD
dist=$PWD/build/dist
version=$(sed -n 's/^#define SHOAL_VERSION "\(.*\)"/\1/p' include/shoal.h)
FOR_THE_COMMAND=(zlib libpng1.6 libjpeg-turbo cjson)
mkdir -p "$dist"

# aim_at CMAKE_OPTION... names the compilers, and keeps this machine's own libraries out of sight.
aim_at() {
    target=("$@" -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}"=ONLY")
}

# install_shoal NAME [CMAKE_OPTION...] builds in $work/shoal, and installs in a new folder, $top.
install_shoal() {
    top=$work/shoal-$version-$1
    rm -rf "$top"
    build "$work/shoal" "${target[@]}" -DSHOAL_WERROR=ON -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
    cmake --install "$work/shoal" --prefix "$top" >/dev/null
}

# pack SUFFIX CMAKE_TAR_ARGUMENTS...
pack() {
    (cd "$work" && cmake -E tar "$2" "$dist/${top##*/}.$1" "${@:3}" "${top##*/}")
    say "Made build/dist/${top##*/}.$1"
}

# Current compilers need a newer C++ runtime than old systems have, so that goes with them. Every
# file and symbol is renamed, since a process that has its own copies would get a mixture of both.
carry_compilers() {
    local shoal libraries library renamed=()
    shoal=$(realpath "$top/lib/libshoal.so")
    mapfile -t libraries < <(ldd "$shoal" | awk '$1 ~ /glslang|SPIRV|stdc\+\+/ { print $1 }')
    for library in "${libraries[@]}"; do
        nm --dynamic --defined-only --without-symbol-versions "$tools/lib/$library"
        renamed+=(--replace-needed "$library" "libshoal-${library#lib}")
        strip --strip-unneeded -o "$top/lib/libshoal-${library#lib}" "$tools/lib/$library"
    done >"$work/symbols"
    awk '$2 != "A" && !seen[$3]++ { print $3, "shoal_private_" $3 }' "$work/symbols" >"$work/names"
    strip --strip-unneeded "$shoal" "$top/bin/shoal"
    for library in "$top"/lib/libshoal-* "$shoal"; do
        [[ $library == "$shoal" ]] || "$tools/bin/patchelf" --set-soname "${library##*/}" "$library"
        "$tools/bin/patchelf" --rename-dynamic-symbols "$work/names" "$library"
        "$tools/bin/patchelf" "${renamed[@]}" "$library"
        # shellcheck disable=SC2016 # the loader expands it
        "$tools/bin/patchelf" --set-rpath '$ORIGIN' "$library"
        # Under their own names, auditwheel takes these versions for needs of the system's runtime.
        LC_ALL=C sed -i 's/GLIBCXX_3/SHOALXX_3/g; s/CXXABI_1/SHOABI_1/g' "$library"
    done
    # shellcheck disable=SC2016
    "$tools/bin/patchelf" --set-rpath '$ORIGIN/../lib' "$top/bin/shoal"
}

# The wheel takes the tarball's libraries.
make_wheel() {
    local options=("${target[@]}" "$@" -DPython_EXECUTABLE="$tools/bin/python3" -DCMAKE_SKIP_INSTALL_RPATH=ON)
    pip install -q --no-compile 'auditwheel==6.*'
    rm -rf "$work/wheel"
    "$tools/bin/python3" -m pip wheel -q --no-deps -w "$work/wheel" . -Cbuild-dir="$work/python" \
        -Cwheel.license-files={LICENSE,"${top#"$PWD"/}/share/doc/shoal/NOTICES"} \
        "${options[@]/#/-Ccmake.args=}"
    PATH=$PATH:$tools/bin LD_LIBRARY_PATH=$top/lib auditwheel repair --plat manylinux_2_28_x86_64 \
        --only-plat -w "$dist" "$work"/wheel/*.whl
}

package_linux() {
    from_conda "$tools" gxx_linux-64 sysroot_linux-64=2.28 glslang spirv-tools patchelf python=3.11 pip
    aim_at -DCMAKE_C_COMPILER="$tools/bin/x86_64-conda-linux-gnu-gcc" \
        -DCMAKE_CXX_COMPILER="$tools/bin/x86_64-conda-linux-gnu-g++" \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$tools/lib"
    build_libraries "${FOR_THE_COMMAND[@]}" spirv-cross
    local options=(-DSHOAL_COMPILERS="$tools" -DSHOAL_{STATIC,EXAMPLES}"=OFF")
    install_shoal linux-x86_64 "${options[@]}"
    carry_compilers
    {
        write_notices "${FOR_THE_COMMAND[@]}" spirv-cross glslang spirv-tools
        printf '\n======== The C++ runtime of GCC %s, with its symbols renamed\n\n' \
            "$("$tools/bin/x86_64-conda-linux-gnu-gcc" -dumpfullversion)"
        cat "$tools"/share/licenses/libstdc++/* /usr/share/common-licenses/GPL-3
    } >"$top/share/doc/shoal/NOTICES"
    pack tar.gz czf
    make_wheel "${options[@]}"
}

package_windows() {
    install_missing g++-mingw-w64-x86-64-posix llvm
    aim_at -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=x86_64 \
        -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix \
        -DCMAKE_RC_COMPILER=x86_64-w64-mingw32-windres -DCMAKE_SHARED_LINKER_FLAGS=-static
    local libraries=("${FOR_THE_COMMAND[@]}" glslang spirv-tools spirv-cross)
    build_libraries "${libraries[@]}" cmocka
    install_shoal windows-x86_64 -DSHOAL_{STATIC,EXAMPLES,TESTS}=OFF -DCMAKE_CROSSCOMPILING_EMULATOR=wine
    x86_64-w64-mingw32-strip "$top"/bin/*
    # MSVC's linker wants an import library in its own format.
    (echo EXPORTS && llvm-readobj --coff-exports "$top/bin/libshoal.dll" | sed -n 's/^ *Name: //p') \
        >"$work/shoal.def"
    llvm-dlltool -m i386:x86-64 -D libshoal.dll -d "$work/shoal.def" -l "$top/lib/shoal.lib"
    {
        write_notices "${libraries[@]}"
        printf '\n======== The runtime of MinGW-w64\n\n'
        cat /usr/share/doc/mingw-w64-common/copyright
    } >"$top/share/doc/shoal/NOTICES"
    pack zip cf --format=zip
}

package_macos() {
    [[ -d $tools ]] || pip install -q --no-compile --target "$tools" 'ziglang==0.17.*'
    local tool
    for tool in {cc,c++}' -target aarch64-macos.13.0 -g0' ar ranlib; do
        printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$tools/ziglang/zig" "$tool" >"$tools/${tool%% *}"
        chmod +x "$tools/${tool%% *}"
    done
    aim_at -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 -DCMAKE_C_COMPILER="$tools/cc" \
        -DCMAKE_CXX_COMPILER="$tools/c++" -DCMAKE_AR="$tools/ar" -DCMAKE_RANLIB="$tools/ranlib" \
        -DCMAKE_INSTALL_NAME_TOOL=true
    build_libraries "${FOR_THE_COMMAND[@]}" cmocka
    install_shoal macos-arm64 -DSHOAL_{STATIC,EXAMPLES,TESTS,GLSL,SPIRV,OPENGL}=OFF
    write_notices "${FOR_THE_COMMAND[@]}" >"$top/share/doc/shoal/NOTICES"
    pack tar.gz czf
}

(($#)) || set -- linux windows macos
for system; do
    work=$PWD/build/package/$system
    prefix=$work/prefix tools=$work/tools
    mkdir -p "$work"
    "package_$system"
done
