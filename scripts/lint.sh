#!/usr/bin/env bash
# Checks the format and runs the linters. clang-tidy takes its flags from a build of everything:
# scripts/lint.sh BUILD_FOLDER
source "$(dirname "$0")/common.sh"
folder=${1:?give a build folder with the tests, the benchmarks and Python turned on}

install_missing git clang-format clang-tidy shellcheck
enter_python
pip install -q --no-compile 'ruff==0.17.*' 'mypy==2.5.*'

say "clang-format"
git ls-files -z '*.c' '*.h' '*.cpp' '*.cu' | xargs -0 clang-format --dry-run -Werror
say "layers"
scripts/check-layers.py
say "shellcheck"
shellcheck -x --source-path=scripts --check-sourced scripts/{demo,test,lint,check-*,package,use-build}.sh .ci/run
say "rustfmt and clippy"
command -v cargo-clippy >/dev/null || install_missing cargo rustfmt rust-clippy
cargo fmt --manifest-path rust/Cargo.toml --check
SHOAL_LIB_DIR=$(realpath "$folder") cargo clippy --manifest-path rust/Cargo.toml --offline --quiet \
    --target-dir "$folder/rust" --all-targets -- -D warnings
say "ESLint"
if command -v micromamba >/dev/null; then
    from_conda "$PWD/build/eslint" eslint=10
    NODE_PATH=build/eslint/lib/node_modules micromamba run -p "$PWD/build/eslint" eslint .
else
    echo "There is no micromamba, and Debian's ESLint is too old, so JavaScript is NOT CHECKED"
fi
say "ruff"
ruff format --check --quiet --exclude '*.md' .
ruff check --quiet .
say "mypy"
git ls-files -z '*.py' ':!tests' | xargs -0 mypy --no-error-summary

# A file that is not in the build, such as a benchmark's peer whose library is absent, has no flags.
say "clang-tidy"
git ls-files '*.c' '*.cpp' | while read -r file; do
    if grep -qF "\"$PWD/$file\"" "$folder/compile_commands.json"; then
        echo "$file"
    else
        echo "not in this build: $file" >&2
    fi
done | xargs -P "$JOBS" -n 4 clang-tidy -p "$folder" --quiet --extra-arg=-fno-caret-diagnostics
