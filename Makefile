# Wraps the CMake presets and pip, after installing any missing Debian package.
#
#   make                    the library, build/bin/sightline and the samples
#   make onnxruntime        fetches ONNX Runtime, so that the next make can run networks
#   make demo [CLOUD=file]  boxes drawn over a simulated or recorded scan
#   make test               the C++ tests; with SIGHTLINE_TEST_DATA set, also on recorded data
#   make test-tsan          the threaded tests and a short soak under ThreadSanitizer, in build-tsan
#   make soak               100,000 frames on several threads: allocations, memory and results
#   make test-python        installs the Python package into build/venv and tests it
#   make test-python-cuda   tests its CUDA arrays, on a build with a stand-in for the GPU
#   make test-torch         tests its torch operators and compat, with PyTorch 2 and mmcv
#   make test-arm           the C++ tests built for aarch64, under qemu, and the results against x86
#   make wheel              a wheel that carries its libraries, and an sdist, in dist/
#   make test-sanitize      the C++ tests and a short run of each fuzzer, under ASan and UBSan
#   make fuzz [SECONDS=60]  runs each fuzzer that long
#   make bench              both of:
#     make bench-cpp        the Google Benchmark suite
#     make bench-peers      the Python calls beside other libraries, as tables and a chart
#   make bench BESIDE=commit [ONLY=pattern]
#                           instead, the Python calls in turns with those of that commit
#   make gpu-check          packs the CUDA tests and benchmarks into build/gpu-check, and runs them
#   make ascend-check       builds with CANN into build-ascend, and tests the NPU against the CPU
#   make lint               clang-format, clang-tidy, ruff and mypy

JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
SOC_VERSION ?= Ascend910B2
# The setup script of a ROS 2 for the node's tests. If it is empty, they are skipped.
export SIGHTLINE_TEST_ROS ?= $(CURDIR)/build/ros/setup.sh
VENV := build/venv/bin
CONFIGURE = cmake --preset default --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

.PHONY: all configure onnxruntime demo test venv test-python test-python-cuda test-torch test-arm \
        bench bench-cpp bench-peers bench-beside gpu-check ascend-check wheel lint clean
.NOTPARALLEL:

all: configure
	cmake --build --preset default --parallel $(JOBS)

configure:
	@tools/packages.sh build
	@$(CONFIGURE)

onnxruntime:
	@tools/fetch_onnxruntime.sh

# A first build leaves CUDA and the other instruction sets to the next make, which reuses the rest.
demo:
	@tools/packages.sh build
	@$(CONFIGURE) $$(grep -qs 'FOR_DEMO.*=OFF' build/CMakeCache.txt || echo -DSIGHTLINE_FOR_DEMO=ON)
	cmake --build --preset program --parallel $(JOBS)
	build/bin/sightline run configs/geometric.yaml $(if $(CLOUD),"$(CLOUD)") --out build/demo --picture

test: configure
	cmake --build --preset tests --parallel $(JOBS)
	ctest --preset default --parallel $(JOBS)

.PHONY: test-tsan soak
test-tsan:
	@tools/packages.sh build
	@cmake --preset tsan --log-level=WARNING >/dev/null
	cmake --build --preset tsan --parallel $(JOBS)
	@# GCC's ThreadSanitizer cannot start where addresses are widely randomised.
	$$(setarch -R true 2>/dev/null && echo setarch -R) ctest --preset tsan --parallel $(JOBS)

soak: configure
	cmake --build --preset soak --parallel $(JOBS)
	build/bin/sightline_soak $(SOAK_FLAGS)

venv: configure
	tools/python_env.sh test

$(CURDIR)/build/ros/setup.sh: tools/install_test_ros.py | venv
	rm -rf build/ros
	$(VENV)/python $< build/ros >/dev/null

test-python: venv $(SIGHTLINE_TEST_ROS)
	$(VENV)/python -m pytest

test-python-cuda: venv
	CXX=$${CXX:-c++} $(VENV)/python -m pip install --quiet --no-build-isolation --no-deps . \
	  --upgrade --target build/python-cuda --config-settings=build-dir=build-pip-cuda \
	  --config-settings=cmake.define.SIGHTLINE_CUDA=HOST
	PYTHONPATH=build/python-cuda SIGHTLINE_REQUIRE_CUDA=1 $(VENV)/python -m pytest -k cuda

test-torch: venv
	tools/python_env.sh torch
	SIGHTLINE_REQUIRE_TORCH=1 build/torch-env/bin/python -m pytest \
	  $(wildcard test/python/test_torch*.py test/python/test_compat*.py)

test-arm: all
	tools/check_arm.sh

wheel:
	tools/build_wheel.sh

.PHONY: configure-sanitize test-sanitize fuzz
configure-sanitize:
	@tools/packages.sh build sanitize
	@cmake --preset sanitize --log-level=WARNING >/dev/null

test-sanitize: configure-sanitize
	cmake --build --preset sanitize --parallel $(JOBS)
	ctest --preset sanitize --parallel $(JOBS)
	tools/fuzz.sh runs 5000

fuzz: configure-sanitize
	cmake --build --preset fuzzers --parallel $(JOBS)
	tools/fuzz.sh seconds $(or $(SECONDS),60)

bench: $(if $(BESIDE),bench-beside,bench-cpp bench-peers)

bench-cpp: configure
	cmake --build --preset benchmarks --parallel $(JOBS)
	build/bin/sightline_bench --benchmark_out=build/bench-cpp.json
	@tools/packages.sh python
	test/bench/tables.py build/bench-cpp.json

bench-peers: configure
	tools/python_env.sh bench
	build/bench-env/bin/python test/bench/peers --out build/bench

bench-beside: configure
	tools/python_env.sh bench
	other=$$(tools/build_commit_package.sh '$(BESIDE)') && \
	  build/bench-env/bin/python test/bench/peers/beside.py "$$other" '$(ONLY)'

gpu-check:
	@tools/packages.sh build
	@$(CONFIGURE) -DSIGHTLINE_CUDA=ON -DSIGHTLINE_CUDA_ALL_GPUS=ON
	cmake --build --preset gpu-check --parallel $(JOBS)
	tools/pack_gpu_check.sh build/gpu-check
	@build/gpu-check/run || test $$? = 77

ascend-check:
	@tools/packages.sh build
	cmake --preset ascend -DSOC_VERSION=$(SOC_VERSION) $(CMAKE_FLAGS)
	cmake --build --preset ascend --parallel $(JOBS)
	ctest --preset ascend

lint: venv
	@tools/packages.sh lint
	$(VENV)/ruff format --check .
	$(VENV)/ruff check .
	$(VENV)/mypy
	tools/check_includes.py
	tools/lint_cpp.sh

clean:
	rm -rf build build-aarch64 build-ascend build-package build-pip-* build-sanitize build-tsan dist
