# Sourced by package.sh. It builds the libraries that Shoal links to, as static ones for another
# system, from Debian's source packages.
# shellcheck disable=SC2154 # package.sh sets work, prefix and target

# Some come from a later release than Debian 12, whose compilers know nothing of matrix units, and
# whose zlib and libpng do not build with a current clang for macOS.
NEWER_RELEASE=trixie
SOURCES=$PWD/build/sources

# Unpacks each in $SOURCES under its own name. It leaves the system's own lists of packages alone.
unpack_sources() {
    [[ ! -e $SOURCES/done ]] || return 0
    install_missing dpkg-dev debian-archive-keyring python3
    local mirror release package patches
    # shellcheck disable=SC2016 # apt expands these
    read -r mirror release < <(apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Label: Debian')
    rm -rf "$SOURCES"
    mkdir -p "$SOURCES"/apt/{lists/partial,parts}
    printf "deb-src $mirror %s main\n" "$release" "$NEWER_RELEASE" | uniq >"$SOURCES/apt/sources.list"
    local options=(-qq -o Dir::Etc::SourceList="$SOURCES/apt/sources.list"
        -o Dir::Etc::SourceParts="$SOURCES/apt/parts" -o Dir::State::Lists="$SOURCES/apt/lists"
        -o Dir::Cache="$SOURCES/apt" -o APT::Sandbox::User="$(id -un)")
    apt-get "${options[@]}" update
    for package in {glslang,spirv-tools,spirv-headers,zlib,libpng1.6}/"$NEWER_RELEASE" \
        {spirv-cross,libjpeg-turbo,cjson,cmocka}/"$release"; do
        (cd "$SOURCES/apt" && apt-get "${options[@]}" source --download-only "$package" >/dev/null)
        package=${package%/*}
        # Debian's patches to glslang only tie it to the system's SPIRV-Tools.
        [[ $package == glslang ]] && patches=(--skip-patches) || patches=()
        dpkg-source -q --no-check "${patches[@]}" -x "$SOURCES/apt/$package"_*.dsc "$SOURCES/$package"
    done
    touch "$SOURCES/done"
}

# configure_library NAME [CMAKE_OPTION...]
configure_library() {
    cmake -S "$SOURCES/$1" -B "$work/$1" --log-level=ERROR -Wno-dev -Wno-deprecated --no-warn-unused-cli "${target[@]}" \
        -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF \
        -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_POSITION_INDEPENDENT_CODE=ON "${@:2}" >/dev/null
}

# build_target NAME TARGET is silent unless it fails.
build_target() {
    cmake --build "$work/$1" -j "$JOBS" --target "$2" >"$work/$1/log" || { cat "$work/$1/log" && false; }
}

install_library() {
    configure_library "$@"
    build_target "$1" install
}

library_glslang() {
    install_library glslang -DENABLE_{OPT,HLSL,GLSLANG_BINARIES,SPVREMAPPER}=OFF -DGLSLANG_TESTS=OFF \
        -DBUILD_EXTERNAL=OFF -DENABLE_{EXCEPTIONS,RTTI}=ON
}

# Its own rules for installing would build the optimiser too, which takes several times as long.
library_spirv-tools() {
    configure_library spirv-tools -DSPIRV-Headers_SOURCE_DIR="$SOURCES/spirv-headers" \
        -DSPIRV_{SKIP_EXECUTABLES,SKIP_TESTS}=ON -DSPIRV_WERROR=OFF
    build_target spirv-tools SPIRV-Tools-static
    cp -r "$SOURCES/spirv-tools/include" "$prefix"
    cp "$work/spirv-tools/source/libSPIRV-Tools.a" "$prefix/lib"
    install -D /dev/stdin "$prefix/lib/cmake/SPIRV-Tools/SPIRV-ToolsConfig.cmake" <<END
add_library(SPIRV-Tools STATIC IMPORTED)
set_target_properties(SPIRV-Tools PROPERTIES IMPORTED_LOCATION $prefix/lib/libSPIRV-Tools.a
                      INTERFACE_INCLUDE_DIRECTORIES $prefix/include)
END
}

library_spirv-cross() {
    install_library spirv-cross -DSPIRV_CROSS_CLI=OFF \
        -DSPIRV_CROSS_ENABLE_{HLSL,MSL,CPP,REFLECT,C_API,UTIL,TESTS}=OFF
}

# Its own rules always make a shared library too, and name a file for it that Debian leaves out.
library_zlib() {
    install -D /dev/null "$SOURCES/zlib/win32/zlib1.rc"
    configure_library zlib
    build_target zlib zlibstatic
    cp "$work"/zlib/libz*.a "$prefix/lib/libz.a"
    cp "$SOURCES/zlib/zlib.h" "$work/zlib/zconf.h" "$prefix/include"
}

# With awk, it would configure itself from the zlib of this machine.
library_libpng1.6() {
    install_library libpng1.6 -DPNG_{SHARED,TESTS,TOOLS,FRAMEWORK,HARDWARE_OPTIMIZATIONS}=OFF -DAWK=OFF
}

library_libjpeg-turbo() {
    configure_library libjpeg-turbo -DENABLE_SHARED=OFF -DWITH_SIMD=OFF
    build_target libjpeg-turbo turbojpeg-static
    cp "$work/libjpeg-turbo/libturbojpeg.a" "$prefix/lib/libjpeg.a"
    cp "$SOURCES"/libjpeg-turbo/{jpeglib,jmorecfg,jerror}.h "$work/libjpeg-turbo/jconfig.h" "$prefix/include"
}

library_cjson() {
    install_library cjson -DENABLE_{CJSON_TEST,CUSTOM_COMPILER_FLAGS,PUBLIC_SYMBOLS}=OFF
}

library_cmocka() {
    install_library cmocka -DWITH_EXAMPLES=OFF -DCMAKE_C_FLAGS=-D_GNU_SOURCE
}

# build_libraries NAME... fills $prefix, by way of $work. `target` tells CMake of the system.
build_libraries() {
    unpack_sources
    mkdir -p "$prefix"/{include,lib}
    # These are headers alone, and the same for every system.
    cp -pr /usr/include/{vulkan,vk_video,CL,EGL,GL,KHR,spirv,xxhash.h} "$prefix/include"
    local name
    for name; do
        [[ ! -e $work/$name/done ]] || continue
        say "Building $name in $work"
        "library_$name"
        touch "$work/$name/done"
    done
}

# write_notices NAME... prints what the licences of those source packages ask to go with a binary.
write_notices() {
    local package
    for package; do
        printf '\n======== %s\n\n' "$package"
        cat "$SOURCES/$package/debian/copyright"
    done
    printf '\n======== xxHash\n\n'
    cat /usr/share/doc/libxxhash-dev/copyright /usr/share/common-licenses/Apache-2.0
}
