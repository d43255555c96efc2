# Everything is built in build/. CMake, Go and Cargo decide for themselves what is stale.

PYTHON ?= python3
PREFIX ?= /usr/local

venv := build/venv/bin
golangci_version := v2.12.2
golangci := build/bin/golangci-lint-$(golangci_version)
generator := cpu/internal/avx2/gen
crate := --manifest-path bindings/rust/Cargo.toml

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all c cli python run generate bench clean
.PHONY: release install package abi
.PHONY: test test-go test-c test-python test-rust test-models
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

test: test-go test-c test-python test-rust

test-go:
	go test ./...
	go test -race -short ./core/workers ./executor ./internal/engine ./tests
	CGO_ENABLED=0 go build .
	CGO_ENABLED=0 GOARCH=arm64 go vet ./...

test-c: c
	ctest --test-dir build --output-on-failure

test-python: all python
	$(venv)/pytest

test-rust:
	cargo test $(crate)

# Fetches or exports large trained models, so it is not a part of `make test`.
test-models: all python
	$(venv)/pytest tests/models

bench: python
	PYTHONPATH=tests $(venv)/python -m bench $(ARGS)

lint: lint-go lint-generated c lint-python lint-rust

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

lint-python: $(venv)/installed
	$(venv)/ruff check
	$(venv)/ruff format --check
	$(venv)/mypy

lint-rust:
	cargo fmt $(crate) --check
	cargo clippy $(crate) --all-targets -- -D warnings

# Rewrites the assembly, docs/operators.md, and then the accessors of the flatbuffer formats, which needs flatc.
generate:
	go generate ./cpu/... ./internal/... ./core/...

clean:
	rm -rf build bindings/rust/target

$(venv)/installed: requirements-dev.txt
	$(PYTHON) -m venv --clear build/venv
	$(venv)/pip install --quiet -r $<
	touch $@

$(golangci):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(golangci_version)
	mv $(@D)/golangci-lint $@
