# Short names for the usual commands. CMake does the building.

PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 60
FUZZ_SEED ?= 0
OTHER_PYTHONS ?=
TORCH_VENV ?= .venv-torch
TORCH_MODELS ?= build/torch
TORCH_RACED ?= resnet18.float32 resnet18.static_8 minilm.float32 minilm.dynamic_8 minilm.dynamic_4 \
	smollm2.float16 smollm2.dynamic_8 smollm2.dynamic_4 smollm2.blockwise_4
CLIENTS_VENV ?= .venv-clients
DIST_TARGETS ?= x86_64 aarch64 armv7l

# For `make bench`. A Python from elsewhere is used as it is, and so are models that exist.
LITERT_PYTHON ?= .venv-litert/bin/python
OPENVINO_PYTHON ?= .venv-openvino/bin/python
TENSORFLOW_PYTHON ?= .venv-tensorflow/bin/python
BENCH_MODELS ?= build/models
BENCH_FOLDERS ?=
BENCH_PATTERN ?=
BENCH_SECTIONS ?= machine litert openvino tensorflow trials
BENCH_RESULTS ?= build/bench.json

VENV := .venv/bin
WITH_PYTHON = -DFLEXLITE_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/python
WITH_COVERAGE := -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Checked -DFLEXLITE_COVERAGE=ON
MAX_LIBRARY_BYTES := 3000000
PYTEST = $(VENV)/pytest -q --numprocesses $(JOBS) --dist loadfile
C_FILES = $(shell find include src python tools tests examples bench -name '*.[ch]')
ARM_FILES = $(filter %_neon.c %_udot.c %_arm.c,$(C_FILES))
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE_OPTIONS,TARGETS)
define build
	cmake -S . -B $(1) --log-level=WARNING $(CMAKE_FLAGS) $(2)
	cmake --build $(1) --parallel $(JOBS) --target $(3)
endef

# $(call emulate,FOLDER,TARGET,PROCESSOR,KERNELS): the C tests, the harness and the cases.
QEMU_aarch64 := qemu-aarch64 -L /usr/aarch64-linux-gnu
QEMU_armv7 := qemu-arm -L /usr/arm-linux-gnueabihf
define emulate
	$(QEMU_$(2)) -cpu $(3) $(1)/flexlite-run --version | grep -w $(4)
	cd $(1) && QEMU_CPU=$(3) ctest --output-on-failure --parallel $(JOBS)
	$(QEMU_$(2)) -cpu $(3) $(1)/replay build/cases
endef
cross = -DCMAKE_TOOLCHAIN_FILE=cmake/toolchains/$(1)-linux.cmake

# $(call ready,PYTHON): what makes its environment, if that is one of ours.
ready = $(patsubst %/bin/python,%/ready,$(filter .venv-%/bin/python,$(1)))

.PHONY: all demo test test-sanitize test-threads test-arm test-arm-quick test-tensorflow test-torch \
	test-clients test-starve test-soak test-selective test-wheel fuzz coverage coverage-fuzz bench bench-report \
	bench-torch lint format docs size dist clean

all:
	$(call build,build,,flexlite tensorflowlite_c flexlite_static flexlite_delegate flexlite-run)

demo: all
	@cmake --build build --target read_digit
	@build/read_digit examples/digits_lstm.tflite examples/digit.npy

test: .venv/ready
	$(call build,build,$(WITH_PYTHON),all)
	cd build && ctest --output-on-failure --parallel $(JOBS)
	$(PYTEST)

# Python leaks, so leaks are looked for in the C programs alone. tests/fuzz/run.py explains the option.
test-sanitize: export ASAN_OPTIONS = intercept_tls_get_addr=0
test-sanitize: SANITIZERS = address,undefined,float-cast-overflow
test-sanitize: build/cases/ready
	$(call build,build-asan,-DCMAKE_C_COMPILER=gcc -DCMAKE_BUILD_TYPE=Checked \
		-DFLEXLITE_SANITIZE=$(SANITIZERS) $(WITH_PYTHON),all)
	cd build-asan && ctest --output-on-failure --parallel $(JOBS)
	build-asan/replay --threads 2 --starve 4 build/cases
	FLEXLITE_REFERENCE=1 build-asan/replay build/cases
	FLEXLITE_BUILD=build-asan ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(PYTEST) --ignore tests/docs --ignore tests/command --ignore tests/test_cases.py \
		--ignore tests/test_casekit.py --ignore tests/test_soak.py \
		--ignore tests/library/test_install.py --ignore tests/package/test_dropin.py

test-threads: build/cases/ready
	$(call build,build-tsan,-DCMAKE_BUILD_TYPE=Checked -DFLEXLITE_SANITIZE=thread,all)
	cd build-tsan && ctest --output-on-failure --exclude-regex kernel_harness
	FLEXLITE_CORES=3 build-tsan/replay --crowd --threads 3 -k large build/cases
	FLEXLITE_CORES=3 build-tsan/replay --crowd --threads 3 -k converted/ build/cases
	build-tsan/replay --crowd --plugin -k delegate/ build/cases

test-arm: build/cases/ready
	$(call build,build-aarch64,$(call cross,aarch64),all)
	$(call emulate,build-aarch64,aarch64,cortex-a53,neon)
	$(call emulate,build-aarch64,aarch64,cortex-a76,dot)
	$(call emulate,build-aarch64,aarch64,max,i8mm)
	$(call build,build-armv7,$(call cross,armv7),all)
	$(call emulate,build-armv7,armv7,cortex-a8,neon)

# The kernels of AArch64, and all of armv7, which is the less like the host.
test-arm-quick: build/cases/ready
	$(call build,build-aarch64-quick,$(call cross,aarch64) -DCMAKE_BUILD_TYPE=Checked,kernel_harness)
	$(QEMU_aarch64) -cpu max build-aarch64-quick/kernel_harness
	$(call build,build-armv7-quick,$(call cross,armv7) -DCMAKE_BUILD_TYPE=Checked \
		-DFLEXLITE_SANITIZE=alignment,all)
	$(call emulate,build-armv7-quick,armv7,cortex-a8,neon)

test-tensorflow: .venv/ready .venv-tensorflow/ready
	$(call build,build,$(WITH_PYTHON),flexlite flexlite_python flexlite-run replay)
	.venv-tensorflow/bin/pytest -q tests/tensorflow
	FLEXLITE_TENSORFLOW=$$(echo $$PWD/.venv-tensorflow/lib/*/site-packages/tensorflow/libtensorflow_cc.so.2) \
		$(VENV)/pytest -q tests/fallback

test-torch: .venv/ready $(TORCH_VENV)/ready
	$(call build,build,,flexlite)
	$(TORCH_VENV)/bin/python -m tests.torch.export $(TORCH_MODELS)
	$(TORCH_VENV)/bin/python -m tests.torch.quantize $(TORCH_MODELS)
	TORCH_MODELS=$(TORCH_MODELS) $(VENV)/pytest -q -rPs --show-capture=stdout tests/torch

test-clients: $(CLIENTS_VENV)/ready
	$(call build,build,-DFLEXLITE_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(CLIENTS_VENV))/bin/python,\
		tensorflowlite_c flexlite_python read_digit)
	$(CLIENTS_VENV)/bin/pytest -q -rPf --show-capture=stdout tests/clients

test-starve: build/cases/ready
	$(call build,build,,replay)
	build/replay --threads 2 --starve 1000000 build/cases
	build/replay --plugin --starve 1000000 -k delegate/ build/cases

# A million invocations in each host, over its three models.
test-soak: .venv/ready
	$(call build,build,,flexlite flexlite_delegate)
	SOAK_INVOCATIONS=333334 $(VENV)/pytest -q -rP --numprocesses $(JOBS) tests/test_soak.py

test-selective: .venv/ready
	$(call build,build,$(WITH_PYTHON),flexlite_python)
	$(VENV)/pytest -q -rPf --show-capture=stdout tests/selective

test-wheel:
	sh tests/package/install.sh $(PYTHON) $(OTHER_PYTHONS)

fuzz: SANITIZERS = address,undefined
fuzz: build/cases/ready
	$(call build,build-fuzz,-DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Checked \
		-DFLEXLITE_FUZZ=ON -DFLEXLITE_SANITIZE=$(SANITIZERS),fuzzers)
	$(VENV)/python -m tests.fuzz.run build-fuzz build/cases --seconds $(FUZZ_SECONDS) --jobs $(JOBS) \
		--seed $(FUZZ_SEED)

coverage: export LLVM_PROFILE_FILE = $(CURDIR)/build-coverage/profiles/%4m.profraw
coverage: build/cases/ready
	$(call build,build-coverage,$(WITH_COVERAGE) $(WITH_PYTHON),all)
	rm -rf build-coverage/profiles
	cd build-coverage && ctest --output-on-failure --parallel $(JOBS)
	FLEXLITE_BUILD=build-coverage $(PYTEST) --ignore tests/library
	sh tools/coverage.sh build-coverage

coverage-fuzz: export LLVM_PROFILE_FILE = $(CURDIR)/build-coverage-fuzz/profiles/%4m.profraw
coverage-fuzz: build/cases/ready
	$(call build,build-coverage-fuzz,$(WITH_COVERAGE) -DFLEXLITE_FUZZ=ON,flexlite fuzzers)
	rm -rf build-coverage-fuzz/profiles
	$(VENV)/python -m tests.fuzz.run build-coverage-fuzz build/cases --seconds 0 --jobs $(JOBS) \
		--corpus build-fuzz/corpus
	sh tools/coverage.sh build-coverage-fuzz

bench: $(call ready,$(LITERT_PYTHON) $(OPENVINO_PYTHON) $(TENSORFLOW_PYTHON)) | $(BENCH_MODELS)
	$(call build,build,-DFLEXLITE_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(LITERT_PYTHON)),\
		flexlite flexlite_python peaks)
	$(LITERT_PYTHON) -m bench.measure $(BENCH_RESULTS) $(BENCH_MODELS) $(BENCH_FOLDERS) \
		-k '$(BENCH_PATTERN)' --sections $(BENCH_SECTIONS) \
		--openvino $(OPENVINO_PYTHON) --tensorflow $(TENSORFLOW_PYTHON)
	$(MAKE) bench-report

bench-report:
	$(PYTHON) -m bench.report $(BENCH_RESULTS) docs/performance.md docs/speed.svg

bench-torch: $(call ready,$(LITERT_PYTHON)) $(TORCH_VENV)/ready
	$(TORCH_VENV)/bin/python -m tests.torch.export $(TORCH_MODELS)
	$(TORCH_VENV)/bin/python -m tests.torch.quantize $(TORCH_MODELS) $(TORCH_RACED)
	$(call build,build,-DFLEXLITE_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(LITERT_PYTHON)),\
		flexlite_python)
	PYTHONPATH=build/python $(LITERT_PYTHON) -m bench.torch $(TORCH_MODELS) $(TORCH_RACED)

lint: .venv/ready
	clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(VENV)/python tools/check_layers.py
	cmake -S . -B build-lint --log-level=WARNING -DCMAKE_C_COMPILER=clang -DFLEXLITE_FUZZ=ON \
		$(WITH_PYTHON)
	printf '%s\n' $(filter-out $(ARM_FILES),$(filter %.c,$(C_FILES))) | \
		xargs -P $(JOBS) -n 8 clang-tidy --quiet -p build-lint
	clang-tidy --quiet $(ARM_FILES) -- --target=aarch64-linux-gnu -march=armv8.2-a+dotprod -std=c11 \
		-Isrc -DFL_VECTOR_ISA=dot

format: .venv/ready
	clang-format -i $(C_FILES)
	$(VENV)/ruff format

docs:
	$(call build,build,,op_table)
	build/op_table >docs/ops.md

size: all
	strip -o build/stripped.so build/libflexlite.so
	@bytes=$$(wc -c <build/stripped.so); echo "libflexlite.so is $$bytes bytes, stripped"; \
		test $$bytes -lt $(MAX_LIBRARY_BYTES)

dist: .venv-dist/ready
	for target in $(DIST_TARGETS); do \
		PATH=$(CURDIR)/.venv-dist/bin:$$PATH sh tools/dist.sh $$target $(MAX_LIBRARY_BYTES) || exit; \
	done

clean:
	rm -rf build build-* dist

.venv/ready: tests/requirements.txt
	$(PYTHON) -m venv .venv
	$(VENV)/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

.venv-dist/ready:
	$(PYTHON) -m venv .venv-dist
	.venv-dist/bin/pip install --quiet --disable-pip-version-check scikit-build-core ziglang==0.17.1
	touch $@

# Of LiteRT, only the schema is used there.
.venv-tensorflow/ready: tests/tensorflow/requirements.txt
	$(PYTHON) -m venv .venv-tensorflow
	.venv-tensorflow/bin/pip install --quiet --disable-pip-version-check --requirement $<
	.venv-tensorflow/bin/pip install --quiet --disable-pip-version-check --no-deps \
		$$(grep ai-edge-litert tests/requirements.txt)
	touch $@

# The peers are at their newest. OpenVINO's only other dependency is its telemetry.
.venv-litert/ready:
	$(PYTHON) -m venv .venv-litert
	.venv-litert/bin/pip install --quiet --disable-pip-version-check ai-edge-litert
	touch $@

.venv-openvino/ready:
	$(PYTHON) -m venv .venv-openvino
	.venv-openvino/bin/pip install --quiet --disable-pip-version-check --no-deps numpy openvino
	touch $@

$(BENCH_MODELS): | $(call ready,$(TENSORFLOW_PYTHON))
	$(TENSORFLOW_PYTHON) -m bench.models $@.partial
	mv $@.partial $@

# It may have been made from another checkout, so the age of the requirements does not count.
$(TORCH_VENV)/ready: | tests/torch/requirements.txt
	$(PYTHON) -m venv $(TORCH_VENV)
	$(TORCH_VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $|
	touch $@

$(CLIENTS_VENV)/ready: tests/clients/requirements.txt
	$(PYTHON) -m venv $(CLIENTS_VENV)
	$(CLIENTS_VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	touch $@

build/cases/ready: .venv/ready $(wildcard tests/cases/*.tar.xz)
	rm -rf build/cases
	$(VENV)/python -m tests.casekit.flatten --out build/cases
	touch $@
