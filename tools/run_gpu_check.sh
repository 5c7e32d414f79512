#!/bin/sh
# Holds the CUDA back end equal to the CPU's on this machine's GPU, then times it.
#
#   ./run                                    the tests, then the benchmarks
#   ./run compute-sanitizer --tool memcheck  the tests alone, under that command
#
# It exits with 77, having checked nothing, if there is no usable GPU.
here=$(cd "$(dirname "$0")" && pwd)
export SIGHTLINE_SOURCE_DIR="$here"
unset SIGHTLINE_TEST_DATA
[ ! -d "$here/test-data" ] || export SIGHTLINE_TEST_DATA="$here/test-data"
for loader in "$here"/lib/ld-linux*; do :; done
libraries="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

"$@" "$loader" --library-path "$libraries" "$here/bin/sightline_cuda_tests"
status=$?
[ $status != 77 ] || echo "NOT RUN: this machine has no usable GPU." >&2
[ $status = 0 ] && [ $# = 0 ] || exit $status
exec "$loader" --library-path "$libraries" "$here/bin/sightline_cuda_bench"
