#!/usr/bin/env bash
# Puts conda-forge's CPU build of ONNX Runtime into build-onnxruntime, where CMake looks for it.
set -euo pipefail
cd "$(dirname "$0")/.."

# Later conda-forge builds need a newer libstdc++ than Debian 12 has.
version=1.20.1
folder=build-onnxruntime
[[ ! -e $folder/lib/libonnxruntime.so.$version ]] || exit 0

if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
  echo "Fetching ONNX Runtime needs micromamba, mamba or conda on the PATH, and there is none." >&2
  echo "Install one, or unpack a release of ONNX Runtime from its makers and run:" >&2
  echo "  make CMAKE_FLAGS=-DSIGHTLINE_ONNXRUNTIME_ROOT=FOLDER" >&2
  exit 1
fi

work=$(mktemp -d "$PWD/$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
echo "Fetching ONNX Runtime $version from conda-forge with $client" >&2
"$client" create --yes --quiet --prefix "$work/env" --override-channels --channel conda-forge \
  "onnxruntime-cpp=$version=*_cpu"

# Only the library, headers and licences are kept. The environment has a libstdc++ and a libgcc of its
# own, which would take the place of the system's through the RPATH.
mkdir -p "$work/kept/lib" "$work/kept/include"
cp -P "$work"/env/lib/libonnxruntime.so* "$work/kept/lib"
cp "$work"/env/include/onnxruntime/core/session/*.h "$work/kept/include"
package=$(grep -oP '"extracted_package_dir": "\K[^"]+' "$work"/env/conda-meta/onnxruntime-cpp-*.json)
cp -r "$package/info/licenses" "$work/kept"
rm -rf "$folder"
mv "$work/kept" "$folder"
