#!/usr/bin/env bash
# Checks C++ with clang-format and clang-tidy: the given files, or all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

files=("$@")
((${#files[@]})) || mapfile -t files < <(find include src kernels samples test \
  -name '*.cpp' -o -name '*.hpp' -o -name '*.h' | sort)

clang-format --dry-run --Werror "${files[@]}"
# Headers are checked through the sources that include them.
printf '%s\n' "${files[@]}" | sed -n '/\.cpp$/p' |
  xargs --no-run-if-empty --max-args=1 --max-procs="$(nproc)" \
    clang-tidy -p build --quiet --extra-arg=-fno-caret-diagnostics
