# Sourced by the other scripts: it moves to the project's root, and installs what they need.
# shellcheck disable=SC2034 # not every script uses every variable
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(
    gcc g++ make cmake pkg-config libxxhash-dev libpng-dev libjpeg-dev libcjson-dev
    spirv-headers spirv-tools glslang-dev glslang-tools libspirv-cross-c-shared-dev
    libvulkan-dev opencl-c-headers libegl-dev libgl-dev
)
# With these, Vulkan, OpenCL and OpenGL all run on the CPU.
DRIVER_PACKAGES=(mesa-vulkan-drivers ocl-icd-libopencl1 pocl-opencl-icd libegl-mesa0 libgl1-mesa-dri)

# Without it, Mesa complains each time that wgpu-native starts.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/tmp}

JOBS=$(getconf _NPROCESSORS_ONLN)

say() {
    printf '\n== %s\n' "$*"
}

install_missing() {
    if ! command -v apt-get >/dev/null; then
        say "Not Debian or Ubuntu, so nothing is installed. You need the likes of: $*"
        return
    fi
    local missing=() as_root=() package
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes build/venv, with the Python packages that the checks use, and puts it on the PATH.
enter_python() {
    install_missing python3-dev python3-venv
    local venv=$PWD/build/venv
    if ! cmp -s scripts/requirements.txt "$venv/requirements.txt"; then
        say "Installing with pip, in build/venv: $(xargs <scripts/requirements.txt)"
        python3 -m venv "$venv"
        "$venv/bin/pip" install -q --no-compile -r scripts/requirements.txt
        cp scripts/requirements.txt "$venv"
    fi
    export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
}

# The WebGPU back end finds wgpu-native in this package.
install_wgpu() {
    python3 -c 'import wgpu' 2>/dev/null || pip install -q --no-compile 'wgpu==0.33.*'
}

# from_conda FOLDER PACKAGE...
from_conda() {
    local folder=$1
    shift
    [[ ! -f $folder/installed ]] || return 0
    say "Installing with micromamba, in $folder: $*"
    micromamba create -q -y -p "$folder" -c conda-forge "$@"
    touch "$folder/installed"
}

# build FOLDER [CMAKE_OPTION...]
build() {
    local folder=$1
    shift
    say "Building in $folder"
    cmake -S . -B "$folder" --log-level=WARNING "$@"
    cmake --build "$folder" -j "$JOBS"
}
