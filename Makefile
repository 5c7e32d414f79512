# Wraps the CMake presets, after installing any missing Debian package.
#
#   make                    the library, build/bin/sightline and the samples
#   make demo [CLOUD=file]  boxes drawn over a simulated or recorded scan
#   make test               the C++ tests; with SIGHTLINE_TEST_DATA set, also on recorded data
#   make bench              the benchmarks
#   make lint               clang-format and clang-tidy

JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
DEMO_DIR := build/demo

.PHONY: all configure demo test bench lint clean
.NOTPARALLEL:

all: configure
	cmake --build --preset default --parallel $(JOBS)

configure:
	@tools/packages.sh build
	@cmake --preset default --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

demo: all
	build/bin/sightline run configs/geometric.yaml $(if $(CLOUD),"$(CLOUD)") --out $(DEMO_DIR) --picture

test: configure
	cmake --build --preset tests --parallel $(JOBS)
	ctest --preset default --parallel $(JOBS)

bench: configure
	cmake --build --preset benchmarks --parallel $(JOBS)
	build/bin/sightline_bench

lint: configure
	@tools/packages.sh lint
	tools/lint_cpp.sh

clean:
	rm -rf build
