#!/usr/bin/env bash
# Checks C++ with clang-format and clang-tidy: the given files, or all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

files=("$@")
((${#files[@]})) || mapfile -t files < <(find include src kernels samples test \
  -name '*.cpp' -o -name '*.cu' -o -name '*.hpp' -o -name '*.h' | sort)

clang-format --dry-run --Werror "${files[@]}"

# Headers are checked through the sources that include them. pip builds the Python extension, so
# its compile commands are in a build folder of their own.
for file in "${files[@]}"; do
  # Only CANN has the headers of the custom operator.
  [[ $file =~ \.(cpp|cu)$ && $file != */custom_op/* ]] || continue
  # What needs ONNX Runtime or the CUDA toolkit may not be built, and only nvcc can read CUB
  # or the benchmark's baseline.
  [[ $file != src/onnx/runtime/* && $file != kernels/cuda/runtime/* &&
    $file != test/bench/cuda/* ]] ||
    grep -q "$file" build/compile_commands.json || continue
  [[ $file == src/python/* ]] && echo "-p build/venv-build $file" || echo "-p build $file"
done | xargs --no-run-if-empty --max-lines=1 --max-procs="$(nproc)" \
  clang-tidy --quiet --extra-arg=-fno-caret-diagnostics
