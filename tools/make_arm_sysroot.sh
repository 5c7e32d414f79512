#!/usr/bin/env bash
# Unpacks the arm64 builds of libraries.txt, and what they need, into the given folder. apt gets a
# state of its own: yaml-cpp cannot be installed for two architectures, and this needs no root.
set -euo pipefail

sysroot=$(realpath --canonicalize-missing "$1")
list=$(dirname "$0")/libraries.txt
! cmp --silent "$list" "$sysroot/libraries.txt" || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial "$sysroot"
touch "$work/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=true
  -o APT::Sandbox::User="$(id -un)" -o Dir::State="$work" -o Dir::State::status="$work/status"
  -o Dir::Cache="$work")
"${apt[@]}" update
xargs --arg-file="$list" "${apt[@]}" install --yes --download-only --no-install-recommends
for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done

# An absolute link would lead out of the sysroot.
find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln --symbolic --force --no-dereference --relative "$sysroot$(readlink "$link")" "$link"
done
cp "$list" "$sysroot"
