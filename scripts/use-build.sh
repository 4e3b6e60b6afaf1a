# Lets this shell use the Shoal in build/ without installing it. In the root of the checkout, run
#     . scripts/use-build.sh
# shellcheck shell=sh
if [ -e build/libshoal.so ]; then
    export PATH="$PWD/build:$PATH"
    export CPATH="$PWD/include${CPATH:+:$CPATH}"
    export LIBRARY_PATH="$PWD/build${LIBRARY_PATH:+:$LIBRARY_PATH}"
    export LD_LIBRARY_PATH="$PWD/build${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
else
    echo "There is no build/libshoal.so here. Go to the checkout, and run scripts/demo.sh first." >&2
    false
fi
