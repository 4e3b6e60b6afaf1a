#!/usr/bin/env bash
# Installs what is missing, builds Shoal in build/, and runs an example.
source "$(dirname "$0")/common.sh"

install_missing "${BUILD_PACKAGES[@]}" "${DRIVER_PACKAGES[@]}"
build build
say "build/shoal devices"
build/shoal devices
say "examples/mandelbrot.c"
(cd build && examples/mandelbrot)
