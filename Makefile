# Everything is built in build/. CMake, Go and Cargo decide for themselves what is stale.

PYTHON ?= python3
PREFIX ?= /usr/local

venv := build/venv/bin
golangci_version := v2.12.2
golangci := build/bin/golangci-lint-$(golangci_version)
generator := cpu/internal/x86/gen
crate := --manifest-path bindings/rust/Cargo.toml
cuda_toolkit := $(or $(PLAIT_CUDA_TOOLKIT),build/cuda)
ptxgen := PLAIT_CUDA_TOOLKIT=$(abspath $(cuda_toolkit)) go run ./cuda/internal/ptxgen
from_conda = micromamba create --quiet --yes --prefix $(abspath $(@D)) --override-channels --channel conda-forge
simcuda_objects = $(patsubst tests/%.cc,build/%.o,$(wildcard tests/simcuda/$(1)/*.cc))

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all c cli python run generate bench clean
.PHONY: release install package abi
.PHONY: test test-go test-c test-python test-rust test-install test-models test-ray test-race soak
.PHONY: gpu-bundle ptx lint-ptx test-cuda cuda-toolkit simcuda simcuda-unlocked
.PHONY: fuzz
.PHONY: lint lint-go lint-generated lint-python lint-rust

all: c cli

# The libraries, the C example and the C tests. A warning is an error, so this is C's lint too.
c:
	cmake -S . -B build -DCMAKE_COMPILE_WARNING_AS_ERROR=ON --log-level=WARNING
	+cmake --build build

cli:
	CGO_ENABLED=0 go build -trimpath -o build/plait ./cmd/plait

run: all
	build/classify

# What is installed: the libraries and the command-line tool.
release:
	cmake -S . -B build/release -DPLAIT_BUILD_EXAMPLES=OFF -DPLAIT_BUILD_TESTS=OFF --log-level=WARNING
	+cmake --build build/release

install: release
	cmake --install build/release --prefix "$(PREFIX)"

# The same files as an archive in build/packages.
package: release
	cpack --config build/release/CPackConfig.cmake -B build/packages

# After an addition to plait.h: records it in tests/abi/interface.txt, and declares it in plait-sys.
abi: $(venv)/installed
	PYTHONPATH=tests $(venv)/python -m abi

# Installs the Python package afresh, as a user would.
python: $(venv)/installed
	$(venv)/pip install --quiet --force-reinstall --no-deps ./bindings/python

# NVRTC, ptxas and cuda.h of CUDA 12.0, unless PLAIT_CUDA_TOOLKIT says where they are.
cuda-toolkit: $(if $(PLAIT_CUDA_TOOLKIT),,build/cuda/installed)

# The simulated CUDA driver. The tests of several Go packages ask for it at once, hence the lock.
simcuda:
	@mkdir -p build/simcuda
	+@flock build/simcuda/lock $(MAKE) simcuda-unlocked

simcuda-unlocked: build/simcuda/libsimcuda.so
	CGO_ENABLED=0 go build -buildvcs=false -o build/simcuda/translate ./tests/simcuda/ptx

test: test-go test-c test-python test-rust test-cuda

# The race detector takes too long over all of these, so it sees only what they do on several threads.
slow_to_race := /(cpu|executor|format|tests)(/|$$)

test-go:
	go test -race $$(go list ./... | grep -v cuda | grep -Ev '$(slow_to_race)')
	go test $$(go list ./... | grep -v cuda | grep -E '$(slow_to_race)')
	go test -race -short ./executor ./tests
	go test -race -run 'TestConvOver|TestMatMulAcross|TestAttentionOver|TestRecurrences|TestReductions' ./cpu
	if grep -q avx512_vnni /proc/cpuinfo; then GODEBUG=cpu.avx512f=off go test ./cpu; fi
	CGO_ENABLED=0 go build .
	CGO_ENABLED=0 GOARCH=arm64 go vet ./...

# Every Go test under the race detector, which takes too long for `make test`.
test-race:
	go test -race -timeout 1h ./...

test-c: c
	ctest --test-dir build --output-on-failure
	cmake -S . -B build/asan -DPLAIT_SANITIZE=ON -DPLAIT_BUILD_CLI=OFF -DPLAIT_BUILD_EXAMPLES=OFF \
		-DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER= --log-level=WARNING
	+cmake --build build/asan
	ctest --test-dir build/asan --output-on-failure

# A minute of runs, and of opening and closing, so it is not a part of `make test`.
soak: c
	+cmake --build build --target soak
	cd build/tests/c && ./soak

test-python: all python
	$(venv)/pytest --ignore tests/python/test_cuda.py

test-rust: simcuda
	PLAIT_CUDA_DRIVER="$(abspath build/simcuda/libsimcuda.so)" cargo test $(crate) --all-features

# Installs for each language into empty places, from packages and from a git URL.
test-install: $(venv)/installed
	$(venv)/pytest -o pythonpath=tests/python tests/install

# The shipped PTX and all the host's code for it, on the simulated driver.
test-cuda: all python simcuda
	go test $$(go list ./... | grep cuda)
	go test -race -run 'Callers|Cancelled|Replays' ./tests/cuda
	PLAIT_CUDA_DRIVER=$(abspath build/simcuda/libsimcuda.so) build/tests/c/cuda_test
	$(venv)/pytest tests/python/test_cuda.py

# The same tests, and more, for a machine that has a GPU and no toolchain.
gpu-bundle: c $(venv)/installed build/sanitizer/installed
	tests/cuda/hardware/pack

# plait.ray, on a cluster of two nodes that can reach nothing else.
test-ray: python $(venv)/ray-installed
	tests/ray/loopback $(venv)/pytest tests/ray

# Fetches or exports large trained models, so it is not a part of `make test`.
test-models: all python $(venv)/ray-installed simcuda
	$(venv)/pytest tests/models

bench: python $(venv)/ray-installed
	PYTHONPATH=tests $(venv)/python -m bench $(ARGS)

# The fuzz targets start from their own seeds, and from the models that these tests leave in build/seeds.
# Only Plait's code is instrumented, or the fuzzer would explore the standard library.
FUZZTIME ?= 10m
fuzz: export PLAIT_SEEDS := $(abspath build/seeds)
fuzz: python
	rm -rf build/seeds
	mkdir build/seeds
	go test -count=1 ./core/ops ./core/expand ./core/optimize ./cpu
	PLAIT_SWEEP_CASES=3 $(venv)/pytest -p seeds tests/python/test_tflite_*.py \
		$(patsubst %,tests/python/test_%.py,sweep classical_models control_flow types values)
	go test -c -o build/fuzz.test $(patsubst %,-gcflags=./%/...=-d=libfuzzer,core cpu executor internal/engine) ./tests
	cd tests && for target in ONNX ORT TFLite Circle Plait; do \
		../build/fuzz.test -test.run '^$$' -test.fuzz Fuzz$$target -test.fuzztime $(FUZZTIME) \
			-test.fuzzminimizetime 0 -test.fuzzcachedir ../build/fuzz || exit; \
	done

lint: lint-go lint-generated lint-ptx c lint-python lint-rust

lint-go: $(golangci)
	$(golangci) run
	cd $(generator) && $(abspath $(golangci)) run

# The committed assembly must be what its generator writes.
lint-generated:
	rm -rf build/generated
	mkdir -p build/generated
	cp -R go.mod go.sum cpu build/generated
	go generate -C build/generated ./cpu/...
	diff -rq cpu build/generated/cpu || { echo 'Run `go generate ./cpu/...`.'; exit 1; }

# The committed PTX must be what the toolkit makes of its source, and must pass ptxas.
lint-ptx: cuda-toolkit
	rm -rf build/ptx
	mkdir -p build/ptx
	cp cuda/kernels/*.cu* cuda/kernels/*.go build/ptx
	$(ptxgen) build/ptx
	diff -rq cuda/kernels build/ptx || { echo 'Run `make ptx`.'; exit 1; }

ptx: cuda-toolkit
	$(ptxgen) cuda/kernels

lint-python: $(venv)/installed
	$(venv)/ruff check
	$(venv)/ruff format --check
	$(venv)/mypy

lint-rust:
	cargo fmt $(crate) --all --check
	cargo clippy $(crate) --all-targets --all-features -- -D warnings
	cargo clippy --manifest-path bindings/rust/plait-sys/Cargo.toml --target-dir bindings/rust/target -- -D warnings

# Rewrites the assembly, docs/operators.md, and then the accessors of the flatbuffer formats, which needs flatc.
generate:
	go generate ./cpu/... ./internal/... ./core/...

clean:
	rm -rf build bindings/rust/target

$(venv)/installed: requirements-dev.txt
	$(PYTHON) -m venv --clear build/venv
	$(venv)/pip install --quiet -r $<
	touch $@

$(venv)/ray-installed: tests/ray/requirements.txt $(venv)/installed
	$(venv)/pip install --quiet --no-compile -r $< -c requirements-dev.txt
	touch $@

$(golangci):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(golangci_version)
	mv $(@D)/golangci-lint $@

build/cuda/installed:
	rm -rf $(@D)
	$(from_conda) cuda-version=12.0 cuda-nvrtc cuda-nvcc-tools cuda-cudart-dev_linux-64 cuda-driver-dev_linux-64
	touch $@

build/sanitizer/installed:
	rm -rf $(@D)
	$(from_conda) --no-deps cuda-sanitizer-api=12.9
	touch $@

# The libraries are renamed into place, since another process may be loading them.
build/simcuda/libsimcuda.so: $(call simcuda_objects,driver) build/simcuda/libsimmachine.so tests/simcuda/driver/exports.map
	$(CXX) -shared -pthread -Wl,-z,defs,-rpath,'$$ORIGIN',--version-script=$(filter %.map,$^) -o $@.new $(filter-out %.map,$^)
	mv $@.new $@

# Apart, since all copies of the driver in a process share the translated kernels, and so must share one machine.
build/simcuda/libsimmachine.so: $(call simcuda_objects,machine)
	$(CXX) -shared -pthread -Wl,-z,defs,-Bsymbolic,-soname,$(@F) -o $@.new $^ -ldl
	mv $@.new $@

build/simcuda/%.o: tests/simcuda/%.cc | cuda-toolkit
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(simcuda_optimization) -fPIC -Wall -Wextra -Werror -MMD -MP \
		-isystem $(cuda_toolkit)/targets/x86_64-linux/include -c -o $@ $<

# Kernels spend their time in the machine; the driver would take longer to optimize than to run.
build/simcuda/machine/%.o: simcuda_optimization := -O3 -march=x86-64-v3 -fno-semantic-interposition

-include $(wildcard build/simcuda/*/*.d)
