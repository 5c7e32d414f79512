#!/usr/bin/env bash
# Uses Sightline from outside the checkout, in each way that docs/installing.md describes.
# Run `make` first. The steps may be named: docs, static, headers, parents, fetched, shared.
set -Eeuo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh build cache package

root=$PWD
projects=$root/test/package
kept=$root/build-package
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'fail "line $LINENO failed"' ERR
mkdir -p "$kept"
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}
# `fetched` and `shared` compile the same files alike, so the second is cached.
export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER:-ccache}
unset CCACHE_BASEDIR

fail() {
  echo "check_package: $*" >&2
  exit 1
}

quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2 && fail "failed: $*"; }
}

# refused TEXT COMMAND...
refused() {
  ! "${@:2}" >"$work/log" 2>&1 || fail "did not fail: ${*:2}"
  [[ $(tr -s ' \n' ' ' <"$work/log") == *"$1"* ]] || { cat "$work/log" >&2 && fail "no '$1'"; }
}

# configure PROJECT OPTION...: copies a project to an empty folder, and enters that.
configure() {
  cd "$(mktemp -d -p "$work")"
  cp "$projects/$1"/* "$projects/detect.cpp" .
  cmake -B build "${@:2}"
}

build() {
  quietly configure "$@"
  quietly cmake --build build
}

install_and_move() {
  quietly cmake --install "$1" --prefix "$work/before"
  mv "$work/before" "$2"
}

# Makes the cloud, and the boxes that the build tree's program finds in it.
make_reference() {
  [[ ! -e $work/scan.bin ]] || return 0
  install_and_move "$root/build" "$work/static"
  build components -DCMAKE_PREFIX_PATH="$work/static"
  build/write_scan >"$work/scan.bin"
  quietly "$root/build/bin/sightline" run geometric "$work/scan.bin" --out "$work/reference"
  box_count=$(($(wc -l <"$work/reference/scan.csv") - 1))
  ((box_count >= 10)) || fail "the scan has only $box_count boxes"
}

run_detect() {
  build/detect "$1/geometric.yaml" "$work/scan.bin" boxes.csv
  cmp boxes.csv "$work/reference/scan.csv"
}

# use_install PREFIX OPTION...
use_install() {
  local program=$1/bin/sightline options=(-DCMAKE_PREFIX_PATH="$1" "${@:2}")
  build find_package "${options[@]}"
  run_detect "$1/share/sightline/configs"
  quietly "$program" run geometric "$work/scan.bin" --out out --picture
  cmp out/scan.csv "$work/reference/scan.csv"
  "$program" info >"$work/info"
  grep -qF "$1/share/sightline/configs" "$work/info" || fail "the program uses other configs"
  cmp "$1/share/doc/sightline/LICENSE" "$root/LICENSE"

  build components "${options[@]}" -DCOMPONENTS=onnx
  [[ $(build/count_boxes <"$work/scan.bin") == "$box_count" ]] || fail "the core's boxes differ"
  [[ $(build/emulate) == ascend-emulator ]] || fail "the linked emulator is not there"
  refused "link sightline::ascend_emulator" build/emulate_unlinked
  grep -q ascend-emulator "$work/info" || fail "the program lacks the emulator"
  local onnx
  onnx=$(build/onnx_version)
  grep -q "ONNX Runtime *${onnx:-not in}" "$work/info" || fail "ONNX Runtime is '$onnx'"
  use_from_c "$1" "$onnx"
}

# use_from_c PREFIX ONNX_VERSION: builds the sample and the manual's examples with a C compiler alone.
use_from_c() {
  local cc=(cc -std=c99 -pedantic -Wall -Wextra -Werror) flags fewer runtime=without
  local -x PKG_CONFIG_PATH=$1/lib/pkgconfig
  cd "$(mktemp -d -p "$work")"
  read -r -a flags <<<"$(pkg-config --cflags --libs sightline)"
  "${cc[@]}" "$root/samples/09_c_api.c" "${flags[@]}" -o detect
  ./detect geometric "$work/scan.bin" >boxes
  [[ $(grep -c ' at (' boxes) == "$box_count" ]] || fail "the C sample's boxes differ"
  fewer=$(awk '/^with / { print $3 }' boxes)
  ((fewer > 0 && fewer < box_count)) || fail "the C sample's change left $fewer boxes"
  refused "a shipped config: " ./detect geometrical "$work/scan.bin"

  awk '/^```/ { file = $1 == "```c" ? $2 : ""; next } file { print >file }' "$root/docs/c.md"
  read -r -a flags <<<"$(pkg-config --cflags --libs sightline-onnx)"
  "${cc[@]}" -I. "$projects/c_manual.c" "${flags[@]}" -o manual
  [[ -z $2 ]] || runtime=with
  [[ $(./manual <"$work/scan.bin") == "$runtime ONNX Runtime"$'\n'"$box_count boxes" ]] ||
    fail "the examples of docs/c.md give other results"
}

# Ubuntu 22.04's compiler, CMake and libraries. It has no Highway 1, so that is fetched, from
# Debian's copy of its maker's archive. These builds go file by file, which shows a missing #include.
use_ubuntu_versions() {
  local create=(micromamba create --yes --quiet --override-channels --channel conda-forge --prefix)
  [[ -e $kept/cmake/bin/cmake ]] || quietly "${create[@]}" "$kept/cmake" cmake=3.22
  [[ -e $kept/libraries/lib ]] ||
    quietly "${create[@]}" "$kept/libraries" --no-deps fmt=8.1.1 spdlog=1.9.2 nlohmann_json=3.10.5
  [[ -e $kept/highway ]] || unpack_highway
  cmake() { "$kept/cmake/bin/cmake" "$@"; }
  ubuntu=(-DCMAKE_CXX_COMPILER=g++-11 -DCMAKE_CXX_FLAGS=-DSPDLOG_FMT_EXTERNAL
    -DCMAKE_PREFIX_PATH="$kept/libraries" -DSIGHTLINE_WARNINGS_AS_ERRORS=ON -DCMAKE_UNITY_BUILD=OFF
    -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON -DSIGHTLINE_FETCH_DEPENDENCIES=ON
    -DFETCHCONTENT_SOURCE_DIR_SIGHTLINE_HWY="$kept/highway")
}

unpack_highway() {
  mkdir -p "$work"/apt/{lists/partial,sources,highway}
  cd "$work/apt"
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources; do
    [[ ! -e $list ]] ||
      sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"sources/${list##*/}"
  done
  local apt=(apt-get -o Dir::Etc::SourceList=none -o Dir::Etc::SourceParts="$PWD/sources"
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
  quietly "${apt[@]}" update
  quietly "${apt[@]}" source --download-only highway
  grep -q "$(sha256sum highway_*.orig.tar.gz | cut -d ' ' -f 1)" "$root/cmake/pinned.cmake" ||
    fail "Debian's Highway does not have the pinned hash"
  tar -xf highway_*.orig.tar.gz -C highway --strip-components=1
  mv highway "$kept"
}

check_docs() {
  for file in find_package/CMakeLists.txt fetch_content/CMakeLists.txt detect.cpp; do
    [[ $(<"$root/docs/installing.md") == *"$(<"$projects/$file")"* ]] ||
      fail "docs/installing.md does not show test/package/$file"
  done
}

check_static() {
  make_reference
  use_install "$work/static"
  [[ $(ldd "$work/static/bin/sightline") != *"$root"/* ]] || fail "the program needs the checkout"
  local found=-DCMAKE_PREFIX_PATH=$work/static no_png=-DCMAKE_DISABLE_FIND_PACKAGE_PNG=ON
  build components "$found" "$no_png"
  [[ ! -e build/write_scan ]] || fail "io was found without libpng"
  refused "'io' library needs PNG" configure components "$found" "$no_png" -DCOMPONENTS=io
  refused "no component 'ros'" configure components "$found" -DCOMPONENTS=ros
  refused 'compatible with requested version "1.0"' configure components "$found" -DVERSION=1.0

  cp -r "$root/samples" "$work"
  quietly cmake -S "$work/samples" -B "$work/samples/build" "$found"
  quietly cmake --build "$work/samples/build"
  quietly "$work/samples/build/01_nms"

  quietly cmake --install "$root/build" --prefix "$work/runtime" --component Runtime
  [[ -z $(find "$work/runtime" -name '*.a' -o -name '*.hpp' -o -name '*.cmake' -o -name '*.pc') ]] ||
    fail "Runtime has development files"
  quietly "$work/runtime/bin/sightline" run geometric --out out
}

check_headers() {
  local flags=(-fsyntax-only -I "$root/include" -Werror -Wall -Wextra -Wpedantic -Wshadow -Wundef
    -Wconversion -Wno-sign-conversion -Wold-style-cast -Wcast-qual -Wnon-virtual-dtor -Wextra-semi
    -Woverloaded-virtual -Wzero-as-null-pointer-constant)
  read -r -a eigen <<<"$(pkg-config --cflags eigen3 | sed 's/-I/-isystem /g')"
  cd "$(mktemp -d -p "$work")"
  find "$root/include" -name '*.hpp' -printf '#include <%P>\n' >all.cpp
  echo '#include <sightline/sightline.h>' | tee -a all.cpp >alone.c
  for compiler in gcc clang; do
    "$compiler" -std=c99 -fsyntax-only -I "$root/include" -Werror -Wall -Wextra -pedantic \
      -Wstrict-prototypes alone.c
  done
  split --lines=1 --additional-suffix=.cpp all.cpp alone_
  for compiler in g++ clang++; do
    printf '%s\n' alone_*.cpp | xargs --max-args=1 --max-procs="$CMAKE_BUILD_PARALLEL_LEVEL" \
      "$compiler" -std=c++17 "${flags[@]}" "${eigen[@]}"
    "$compiler" -std=c++20 -fno-exceptions -fno-rtti "${flags[@]}" "${eigen[@]}" all.cpp
  done
}

check_parents() {
  for namespace in ON OFF; do
    quietly configure own_targets -DSIGHTLINE_SOURCE="$root" -DYAML_HAS_NAMESPACE=$namespace \
      -DCMAKE_CXX_FLAGS=-ffast-math \
      -DCMAKE_PROJECT_detect_INCLUDE="$projects/untouched_parent.cmake"
    for library in eigen fmt hwy spdlog yaml_cpp; do
      grep -q "FROM_PARENT_$library" build/build.ninja || fail "the parent's $library is not used"
    done
    ! grep '^  FLAGS = ' build/build.ninja | grep -v -e '-ffast-math.*-fno-fast-math' ||
      fail "the parent's -ffast-math stays in force"
  done
  local alone=(cmake -S "$root" -B "$work/alone" -DSIGHTLINE_CUDA=OFF -DSIGHTLINE_ONNXRUNTIME=OFF
    -DCMAKE_DISABLE_FIND_PACKAGE_PNG=ON)
  refused "-DSIGHTLINE_BUILD_IO=OFF leaves out" "${alone[@]}"
  quietly "${alone[@]}" -DSIGHTLINE_BUILD_IO=OFF
  refused "FETCH_DEPENDENCIES=ON downloads it" "${alone[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON
}

check_fetched() {
  make_reference
  use_ubuntu_versions
  # A repository of the working tree, so that changes count before they are committed.
  local git=(git --git-dir="$work/sightline.git" --work-tree="$root")
  quietly "${git[@]}" init --initial-branch=main
  "${git[@]}" -C "$root" add --all
  quietly "${git[@]}" -c user.name=check -c user.email= commit --no-gpg-sign -m "Working tree"

  rm -rf "$kept/fetched"
  build fetch_content "${ubuntu[@]}" -DSIGHTLINE_GIT_URL="file://$work/sightline.git" \
    -DFETCHCONTENT_BASE_DIR="$kept/fetched" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_PROJECT_detect_INCLUDE="$projects/untouched_parent.cmake"
  run_detect "$kept/fetched/sightline-src/configs"
  [[ $(ctest --test-dir build --show-only) == *"Total Tests: 0"* ]] || fail "the parent has tests"
  grep '"command".*/detect.dir/' build/compile_commands.json >compile_command
  ! grep -E ' -(f|W|O|DHWY|DFMT|DSIGHTLINE)' compile_command || fail "flags reach the parent"
  quietly cmake --install build --prefix installed
  [[ ! -e installed ]] || fail "the parent installs Sightline"
}

check_shared() {
  [[ -v ubuntu ]] || check_fetched
  local tree=$kept/fetched/sightline-build
  rm -rf "$tree"
  quietly cmake -S "$kept/fetched/sightline-src" -B "$tree" "${ubuntu[@]}" \
    -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=None -DSIGHTLINE_CUDA=OFF \
    -DSIGHTLINE_BUILD_SAMPLES=OFF -DSIGHTLINE_ONNXRUNTIME_ROOT="$root/build-onnxruntime"
  quietly cmake --build "$tree"
  install_and_move "$tree" "$work/shared"
  python3 "$projects/check_exports.py" "$work/shared"
  [[ $(nm --dynamic --undefined-only --demangle "$work/shared/bin/sightline") == *load_config* ]] ||
    fail "the program does not use the shared library"
  use_install "$work/shared" -DCMAKE_CXX_COMPILER=g++-11 \
    -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,hwy,spdlog,yaml-cpp,Eigen3,PNG}=ON
  # The oldest CMake can also join the sources.
  quietly cmake "$tree" -DCMAKE_UNITY_BUILD=ON
  quietly cmake --build "$tree" -- -n
}

(($#)) || set -- docs static headers parents fetched shared
for step in "$@"; do
  echo "check_package: $step"
  "check_$step"
done
