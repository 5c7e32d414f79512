#!/usr/bin/env bash
# Makes a Python environment under build/ and installs this checkout into it with `pip install .`.
#
#   test    build/venv, with the test and lint tools and Debian's CPU build of PyTorch
#   bench   build/bench-env, with the libraries that the benchmarks compare against
set -euo pipefail
cd "$(dirname "$0")/.."

# CMake's own default. Under the name that Python prefers, g++, ccache would find nothing.
export CXX=${CXX:-c++}

make_venv() {
  tools/packages.sh python
  [[ -d $1 ]] || /usr/bin/python3 -m venv --system-site-packages "$1"
}

case $1 in
  test)
    env=build/venv
    make_venv $env
    # Debian's PyTorch needs NumPy 1.
    packages=('numpy<2' 'pytest==9.*' 'ruff==0.17.*' 'mypy==2.5.*' onnx onnxruntime)
    packages+=('rosbags==0.11.*' 'mcap==1.*' 'ray==2.61.*')
    ;;
  bench)
    env=build/bench-env
    conda=$(command -v micromamba mamba conda | head -n 1 || true)
    if [[ -z $conda ]]; then
      echo "mmcv is left out: it comes from conda-forge, through micromamba, mamba or conda." >&2
      make_venv $env
      packages=('numpy<2' 'opencv-python-headless<4.12')
    else
      [[ -d $env ]] || "$conda" create --yes --quiet --prefix "$PWD/$env" --override-channels \
        --channel conda-forge python=3.11 pip 'mmcv=*=cpu*'
      packages=(opencv-python-headless)
    fi
    packages+=(matplotlib powerboxes spconv)
    ;;
esac

$env/bin/python -m pip install --quiet "${packages[@]}" nanobind scikit-build-core
# Without isolation the build folder can be kept, so only what changed is compiled again.
$env/bin/python -m pip install --quiet --no-build-isolation . \
  --config-settings=build-dir="$env-build" \
  --config-settings=cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
