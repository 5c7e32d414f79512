#!/usr/bin/env bash
# Makes sure that the Debian packages of the named groups are there.
set -euo pipefail

declare -A groups=(
  [build]="cmake ninja-build pkg-config g++ fonts-dejavu-core $(<"$(dirname "$0")/libraries.txt")"
  [arm]="g++-11-aarch64-linux-gnu qemu-user"
  [cache]="ccache"
  [lint]="clang-format clang-tidy libclang-rt-dev"
  [python]="python3 python3-dev python3-venv"
  [ros]="libsensor-msgs-dev"
  [sanitize]="clang libclang-rt-dev lld llvm"
  [torch]="python3-torch"
  [wheel]="patchelf"
  [package]="g++-11 clang git python3"
)

wanted=()
for group in "$@"; do
  read -r -d '' -a packages <<<"${groups[$group]}" || true
  wanted+=("${packages[@]}")
done

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt. Install its equivalents of: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  state=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $state == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}"
