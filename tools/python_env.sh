#!/usr/bin/env bash
# Makes a Python environment under build/ and installs this checkout into it with `pip install .`.
#
#   test    build/venv, with the test and lint tools and Debian's CPU build of PyTorch
#   torch   build/torch-env, with PyTorch 2, mmcv and mmdetection3d, and build/venv's package
#   bench   build/bench-env, with the libraries that the benchmarks compare against
#   wheel   build/venv, with only the tools that make a wheel; the checkout is not installed
set -euo pipefail
cd "$(dirname "$0")/.."

# CMake's own default. Under the name that Python prefers, g++, ccache would find nothing.
export CXX=${CXX:-c++}

# With one more group of Debian packages.
make_venv() {
  tools/packages.sh python "$1"
  [[ -d $env ]] || /usr/bin/python3 -m venv --system-site-packages $env
}

conda=$(command -v micromamba mamba conda | head -n 1 || true)

# With mmcv's CPU operators, which only conda-forge has ready-built, and these packages.
make_conda_env() {
  [[ -d $env ]] || "$conda" create --yes --quiet --prefix "$PWD/$env" --override-channels \
    --channel conda-forge pip 'mmcv=*=cpu*' "$@"
}

case $1 in
  test)
    env=build/venv
    make_venv torch
    # Debian's PyTorch needs NumPy 1.
    packages=('numpy<2' 'pytest==9.*' 'ruff==0.17.*' 'mypy==2.5.*' scipy onnx onnxruntime)
    packages+=('rosbags==0.11.*' 'mcap==1.*' 'ray==2.61.*')
    packages+=('laspy[lazrs]==2.*' 'pyarrow==20.*')
    # Later ones need NumPy 2.
    packages+=('rerun-sdk==0.23.1')
    # mmengine without OpenCV and Matplotlib, which its configs do not need.
    packages+=('mmengine-lite==0.10.*' 'types-PyYAML==6.*')
    ;;
  torch)
    env=build/torch-env
    [[ -n $conda ]] || { echo "PyTorch 2 and mmcv need micromamba, mamba or conda." >&2; exit 1; }
    # The same Python loads the same extension, so nothing is compiled again.
    version=$(build/venv/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')
    make_conda_env "python=$version" 'pytorch=2.10.*'
    install=("$env/bin/python" -m pip install --quiet --no-compile)
    "${install[@]}" 'pytest==9.*' opencv-python-headless
    # mmdetection3d, with only what its models import. It refuses an mmcv later than 2.1.
    "${install[@]}" matplotlib numba pycocotools scipy shapely six terminaltables tqdm
    "${install[@]}" --no-deps mmdet==3.3.0 mmdet3d==1.4.0
    [[ -d $env/mmcv-lite ]] || "${install[@]}" --no-deps --target $env/mmcv-lite mmcv-lite==2.1.0
    site=lib/python$version/site-packages
    ln -sfn "$PWD/build/venv/$site/sightline" "$env/$site/sightline"
    exit 0
    ;;
  wheel)
    env=build/venv
    make_venv wheel
    # A later auditwheel needs a newer patchelf than Debian 12 has. Debian's own wheel, which the
    # environment would use, drops the program's permission to run.
    packages=('auditwheel==6.4.*' 'build==1.*' 'wheel>=0.45')
    ;;
  bench)
    env=build/bench-env
    if [[ -z $conda ]]; then
      echo "mmcv is left out: it comes from conda-forge, through micromamba, mamba or conda." >&2
      make_venv torch
      packages=('numpy<2' 'opencv-python-headless<4.12')
    else
      make_conda_env python=3.11
      packages=(opencv-python-headless)
    fi
    packages+=(ensemble-boxes matplotlib powerboxes pypatchworkpp spconv)
    ;;
esac

$env/bin/python -m pip install --quiet "${packages[@]}" nanobind scikit-build-core
[[ $1 != wheel ]] || exit 0
# Only what its scoring needs. The rest would bring in OpenCV and scikit-learn, and change NumPy.
$env/bin/python -m pip install --quiet --no-deps 'nuscenes-devkit==1.2.*' cachetools pyquaternion tqdm
# Without isolation the build folder can be kept, so only what changed is compiled again. It lies
# as deep as build/ does, so that ccache sees the same relative paths in both.
$env/bin/python -m pip install --quiet --no-build-isolation . \
  --config-settings=build-dir="build-pip-${env##*/}" \
  --config-settings=cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
