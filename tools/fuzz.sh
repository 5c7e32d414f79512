#!/usr/bin/env bash
# Runs the fuzzers that the sanitize preset has built: all of them, or those named.
#
#   tools/fuzz.sh seconds N [NAME...]   each for N seconds, adding to build-sanitize/corpus
#   tools/fuzz.sh runs N [NAME...]      each on N inputs, from its seeds and a fixed random seed
#
# An input that fails is saved in build-sanitize/findings. To run it again:
#   build-sanitize/bin/NAME_fuzzer FILE
set -euo pipefail
cd "$(dirname "$0")/.."

mode=${1:-} amount=${2:-}
names=("${@:3}")
((${#names[@]})) || mapfile -t names < <(ls test/fuzz/seeds)

# The fuzzers write small files all the time, and one that aborts leaves them behind.
TMPDIR=$(mktemp -d --tmpdir="$([[ -w /dev/shm ]] && echo /dev/shm)")
export TMPDIR UBSAN_OPTIONS=print_stacktrace=1
trap 'rm -rf "$TMPDIR"' EXIT

case $mode in
  seconds) corpora=build-sanitize/corpus flags=("-max_total_time=$amount") ;;
  runs) corpora=$TMPDIR flags=("-runs=$amount" -seed=1 -reload=0) ;;
  *) echo "usage: $0 seconds|runs N [NAME...]" >&2 && exit 2 ;;
esac

failed=0
for name in "${names[@]}"; do
  mkdir -p "$corpora/$name" build-sanitize/findings
  log=build-sanitize/findings/$name.log
  words=()
  [[ ! -f test/fuzz/dictionaries/$name.dict ]] || words=("-dict=test/fuzz/dictionaries/$name.dict")
  if "build-sanitize/bin/${name}_fuzzer" "${flags[@]}" "${words[@]}" -max_len=4096 -timeout=60 \
    -print_funcs=0 "-artifact_prefix=build-sanitize/findings/$name-" \
    "$corpora/$name" "test/fuzz/seeds/$name" 2>"$log"; then
    echo "$name: $(grep DONE "$log")"
  else
    echo "$name: FAILED"
    grep -v '^#[0-9]' "$log" | tail -n 60
    failed=1
  fi
done
exit $failed
