#!/usr/bin/env bash
# Packs the CUDA tests and benchmarks into a folder that needs only NVIDIA's driver to run.
set -euo pipefail
folder=$(realpath -m "$1")
cd "$(dirname "$0")/.."

programs=(build/bin/sightline_cuda_tests build/bin/sightline_cuda_bench)
mkdir -p "$folder"
rm -rf "$folder"/{bin,lib,configs,test,test-data}
mkdir "$folder"/{bin,lib,test}
for program in "${programs[@]}"; do strip -o "$folder/bin/${program##*/}" "$program"; done
cp -r configs "$folder"
cp -r test/configs "$folder/test"
cp tools/run_gpu_check.sh "$folder/run"

# The C library and its loader come along, as the target's may be older. The driver links three
# more parts of it, which must be of the same version.
mapfile -t libraries < <(ldd "${programs[@]}" | grep -oP '/\S+(?= \(0x)' | sort -u)
libc=$(printf '%s\n' "${libraries[@]}" | grep '/libc\.so')
cp "${libraries[@]}" "${libc%/*}"/{libdl.so.2,libpthread.so.0,librt.so.1} "$folder/lib"

if [[ -n ${SIGHTLINE_TEST_DATA:-} ]]; then
  mkdir "$folder/test-data"
  (cd "$SIGHTLINE_TEST_DATA" && cp -rL --no-preserve=mode --parents \
    cases data/{kitti,nuscenes,pillars_kitti_small,point_gnn,pointpillars_int8} "$folder/test-data")
fi
echo "Packed $1 ($(du -sh "$folder" | cut -f1)). Copy it to a machine with a GPU and start its 'run'."
