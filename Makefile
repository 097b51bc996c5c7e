# Every target does its own set-up: Python tools go into .venv, and missing C++ libraries into .deps.
PYTHON ?= python3
JOBS ?= $(shell nproc)
BUILD := build/native
BIN := $(CURDIR)/.venv/bin
OLD_ONNX := .deps/onnx-1.20.1
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda || true)
LAVAPIPE := $(CURDIR)/.deps/lavapipe
DEVICE ?= cuda
CUDA_HOME ?= /usr/local/cuda
CLANG ?= clang++
FUZZERS ?= npy npz weights onnx run
FUZZ_SECONDS ?= 1200

export PATH := $(BIN):$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

CXX_FILES = $(shell find include src cli python tests examples bench -name '*.cc' -o -name '*.h')

# One CMake tree yields the wheel and the C++ tests, so the engine is compiled once.
define install
	rm -rf $(BUILD)/dist
	$(BIN)/pip wheel --verbose --no-build-isolation --no-deps --wheel-dir $(BUILD)/dist . \
		-Cbuild-dir=$(BUILD) -Ccmake.define.KAON_DEPS_DIR=$(CURDIR)/.deps $(1)
	$(BIN)/pip install --quiet --force-reinstall --no-deps $(BUILD)/dist/*.whl
endef

# Configures the tree $(1) with the options $(2), and builds the targets $(3).
define instrument
	$(BIN)/cmake -G Ninja -B $(1) -DKAON_DEPS_DIR=$(CURDIR)/.deps -DKAON_BUILD_ORT=OFF $(2)
	$(BIN)/cmake --build $(1) --target $(3)
endef
run_each = printf '%s\n' $(2) | RC_PARAMS=seed=1 xargs -P $(JOBS) -I NAME env $(1)/tests/NAME --gtest_brief=1
TSAN_TESTS := flow_tests session_tests
ASAN_TESTS := $(TSAN_TESTS) base_tests cli_tests graph_tests kernels_tests onnx_tests
ASAN := -DCMAKE_CXX_COMPILER=$(CLANG) -DKAON_SANITIZE=address,undefined -DKAON_FUZZ=ON -DKAON_BUILD_PYTHON=ON \
	-DPython_EXECUTABLE=$(BIN)/python
# Those of the engine on the CPU, without any that cap memory, which ASan cannot run under.
ASAN_PYTHON_TESTS := $(addprefix tests/python/test_,arrays backend* block_quantization cli_cases cli_formats \
	control_flow convolution exporter_idioms import* initializers inspect non_finite operators* quantized random_* \
	recurrent resampling rewrite_* run_many scatter_* sequences session strings trace trees variants)
# Some tests ask for more memory than there is, and expect an error.
export ASAN_OPTIONS := allocator_may_return_null=1
export TSAN_OPTIONS := allocator_may_return_null=1:halt_on_error=1:die_after_fork=0
export UBSAN_OPTIONS := print_stacktrace=1

.PHONY: demo test test-gpu test-nvrtc test-torch gpu-folder gpu-report lint format test-aarch64 build clean \
	test-sanitizers-quick test-asan test-tsan test-load fuzz

demo: .venv/requirements-build.txt
	$(call install)
	$(BIN)/python examples/particle_flow/make_model.py $(BUILD)/particle_flow.onnx
	$(BIN)/python examples/particle_flow/run_events.py $(BUILD)/particle_flow.onnx

build: .venv/requirements-build.txt .venv/requirements-dev.txt
	$(call install,-Ccmake.define.KAON_BUILD_TESTS=ON -Ccmake.define.KAON_WERROR=ON)

test: build lint test-gpu test-sanitizers-quick $(OLD_ONNX)
	$(BIN)/ctest --test-dir $(BUILD) --output-on-failure --parallel $(JOBS)
	KAON_BUILD_DIR=$(BUILD) KAON_CLI=$(BIN)/kaon KAON_ONNX_DATA=$(OLD_ONNX)/onnx/backend/test/data $(BIN)/pytest \
		--ignore-glob='*/test_gpu_*'

test-sanitizers-quick: build
	$(BIN)/cmake --build $(BUILD) --target quick_asan quick_tsan
	$(call run_each,$(BUILD),quick_asan quick_tsan)

# Python is not instrumented, so it gets the runtime first, and the C++ library for ASan's hook on exceptions.
test-asan: .venv/requirements-build.txt .venv/requirements-dev.txt
	$(call instrument,build/asan,$(ASAN),$(ASAN_TESTS) kaon_cli _kaon)
	$(call run_each,build/asan,$(ASAN_TESTS))
	PYTHONPATH=build/asan/python KAON_CLI=build/asan/cli/kaon ASAN_OPTIONS=$(ASAN_OPTIONS):detect_leaks=0 \
	ld.so --preload "$$($(CLANG) -print-file-name=libclang_rt.asan-$$(uname -m).so) libstdc++.so.6" \
		$(BIN)/python -m pytest --capture=sys $(ASAN_PYTHON_TESTS:=.py)

test-tsan: .venv/requirements-build.txt
	$(call instrument,build/tsan,-DKAON_SANITIZE=thread,$(TSAN_TESTS))
	$(call run_each,build/tsan,$(TSAN_TESTS))

test-load: build
	KAON_LOAD=full $(BUILD)/tests/session_tests --gtest_filter='Load.*'

# The corpus grows from run to run. An input that fails is saved beside it.
fuzz: build
	$(call instrument,build/asan,$(ASAN),$(FUZZERS:=_fuzzer))
	KAON_CLI=$(BIN)/kaon $(BIN)/python tests/fuzz/seeds.py build/corpus $(FUZZERS)
	printf '%s\n' $(FUZZERS) | xargs -P $(JOBS) -I NAME env build/asan/tests/fuzz/targets/NAME_fuzzer \
		build/corpus/NAME -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=25 \
		-entropic_scale_per_exec_time=1 -artifact_prefix=build/corpus/NAME-

# On Mesa's software device, under the validation layers.
ifdef CONDA
test-gpu: build $(LAVAPIPE)/complete
	LD_LIBRARY_PATH=$(LAVAPIPE)/lib VK_DRIVER_FILES=$(LAVAPIPE)/share/vulkan/icd.d \
	VK_LAYER_PATH=$(LAVAPIPE)/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
	KAON_CACHE_DIR=$(LAVAPIPE)/kernels MESA_SHADER_CACHE_DIR=$(LAVAPIPE)/shaders KAON_TEST_DEVICE=vulkan \
	KAON_BUILD_DIR=$(BUILD) KAON_CLI=$(BIN)/kaon $(BIN)/pytest tests/python/test_gpu_*.py tests/python/test_drop_in.py
else
test-gpu:
	@echo "The GPU tests are skipped: they need micromamba, mamba or conda to install lavapipe."
endif

$(LAVAPIPE)/complete:
	rm -rf $(LAVAPIPE)
	$(CONDA) create --yes --quiet --prefix $(LAVAPIPE) --override-channels --channel conda-forge \
		mesa-lavapipe=26 glslang=16 libvulkan-loader=1.4 vulkan-validation-layers=1.4
	touch $@

# Apart from `test`, since it takes half an hour of one core.
test-nvrtc: build
	$(BIN)/cmake --build $(BUILD) --target compile_kernels
	rm -rf build/kernels && mkdir build/kernels
	LD_LIBRARY_PATH=$(BUILD)/tests/stand_in/driver:$(BUILD)/tests/stand_in/nvrtc KAON_STAND_IN_SOURCES=build/kernels \
	KAON_CACHE_DIR= PYTHONPATH=tests/python $(BIN)/python tests/cuda/every_kernel/collect.py $(CASES)
	for architecture in 75 80 90; do find build/kernels -type f | LD_LIBRARY_PATH=$(CUDA_HOME)/lib64 \
		xargs -n 50 -P $(JOBS) $(BUILD)/tests/compile_kernels $$architecture || exit; done
	@echo "$$(ls build/kernels | wc -l) kernels compile for sm_75, sm_80 and sm_90, with no spills"

gpu-folder: build
	rm -rf build/gpu-report
	$(BIN)/python tools/gpu_report/pack.py build/gpu-report $(BIN)/kaon $(CASES)

gpu-report: gpu-folder
	$(PYTHON) build/gpu-report/report.py $(DEVICE)

# Apart from `test`, since PyTorch is gigabytes.
test-torch: build
	$(BIN)/pip install --quiet torch onnxscript
	$(BIN)/pytest tests/python/test_torch.py

# clang-tidy reads the compile commands of the build.
lint: build
	@echo clang-format; $(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	@echo clang-tidy; printf '%s\n' $(filter %.cc,$(CXX_FILES)) \
		| xargs -n 1 -P $(JOBS) $(BIN)/clang-tidy --quiet -p $(BUILD)

format: .venv/requirements-dev.txt
	@$(BIN)/clang-format -i $(CXX_FILES)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

test-aarch64: .venv/requirements-build.txt
	command -v aarch64-linux-gnu-g++ && command -v qemu-aarch64 \
		|| { apt-get update && apt-get install --yes g++-aarch64-linux-gnu qemu-user; }
	$(BIN)/cmake -G Ninja -B build/aarch64 --toolchain $(CURDIR)/cmake/aarch64.cmake \
		-DKAON_DEPS_DIR=$(CURDIR)/.deps -DKAON_BUILD_CLI=OFF -DKAON_BUILD_ORT=OFF -DKAON_WERROR=ON
	$(BIN)/cmake --build build/aarch64
	$(BIN)/ctest --test-dir build/aarch64 --output-on-failure --parallel $(JOBS)

clean:
	rm -rf build .deps .venv

.venv/pyvenv.cfg:
	$(PYTHON) -m venv --upgrade-deps .venv

# A release that still holds the conformance cases converted from PyTorch.
$(OLD_ONNX): | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --no-deps --no-compile --target $@ onnx==$(subst .deps/onnx-,,$@)

# The copy records what is installed.
.venv/%.txt: %.txt .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --requirement $<
	cp $< $@
