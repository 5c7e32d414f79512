#!/usr/bin/env bash
# Checks C++ with clang-format and clang-tidy: the given files, or all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

files=("$@")
((${#files[@]})) || mapfile -t files < <(find include src kernels samples test \
  -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.hpp' -o -name '*.h' | sort)

clang-format --dry-run --Werror "${files[@]}"
# Headers are checked through the sources that include them.
printf '%s\n' "${files[@]}" | sed -En '/\.(cpp|cu)$/p' | xargs python3 tools/clang_tidy.py
