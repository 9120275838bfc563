#!/bin/sh
# Checks the C SDK's format, and compiles it and its plugins with every warning an error.
set -eu

tools=$(scripts/python-tools c clang-format==23.1.3 ziglang==0.15.2)

git ls-files -z '*.c' '*.h' |
    xargs -0 "$tools/bin/clang-format" --style=file:sdk/c/.clang-format --dry-run --Werror
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
git ls-files -z '*.c' | xargs -0 "$tools/bin/python" -m ziglang cc --target=wasm32-wasi -mexec-model=reactor \
    -std=gnu17 -O2 -msimd128 -s -Wall -Wextra -Werror -Isdk/c/include -o "$scratch/all.wasm"
