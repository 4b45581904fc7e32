# Short names for the CMake commands. PRESET is default, ci or no-mpi: see CMakePresets.json.
PRESET ?= default
BUILD ?= $(if $(filter default ci,$(PRESET)),build,build-$(PRESET))
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

# The compiler and CMake are not listed, because Debian's are too old.
MPI_PACKAGES = $(if $(filter no-mpi tarball,$(PRESET)),,libopenmpi-dev openmpi-bin)
BUILD_PACKAGES = libc6-dev ninja-build $(MPI_PACKAGES) libsimde-dev libxxhash-dev zlib1g-dev \
	libsodium-dev libarchive-dev liblmdb-dev libsqlite3-dev
TEST_PACKAGES = check pkg-config python3 ncbi-blast+ iproute2 groff-base strace time \
	python3-pip python3-pandas python3-biopython libbio-perl-perl samtools parasail fasta3 zstd
CLANG_PACKAGES = clang-22 libclang-rt-22-dev libomp-22-dev lld-22 llvm-22
CROSS_PACKAGES = clang-22 lld-22 gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
LINT_PACKAGES = clang-format-22 clang-tidy-22 libomp-22-dev libjemalloc2 mypy shellcheck

# An existing build directory keeps its generator. A new one uses Ninja if it is installed.
CMAKE = $(if $(CMAKE_GENERATOR),,CMAKE_GENERATOR=$$(command -v ninja >/dev/null && echo Ninja)) cmake
# JOBS sets CMake's parallelism, whatever -j this make was given.
CMAKE_BUILD = MAKEFLAGS=--no-print-directory CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) cmake --build

.PHONY: all toolchain demo test bench differential sanitize tsan cross growth fuzz kill-test launcher-test install \
	deb tarball conda test-packages ci-setup clean

all: toolchain
	[ -e $(BUILD)/compile_commands.json ] || $(CMAKE) --preset $(PRESET) -B $(BUILD) -DBUILD_TESTING=OFF
	$(CMAKE_BUILD) $(BUILD) --target scatterblast sb_library

# Once a build directory is configured, CMake checks the compiler that it has recorded.
toolchain:
	@[ -e $(BUILD)/compile_commands.json ] || packaging/check-toolchain cmake $(CC)

# The cmake call detects an MPI that was installed after the directory was configured.
demo: toolchain
	@packaging/ensure-packages $(BUILD_PACKAGES)
	@[ ! -e $(BUILD)/compile_commands.json ] || cmake $(BUILD)
	@$(MAKE) --no-print-directory all
	@examples/demo $(BUILD)

test: toolchain
	@packaging/ensure-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(CMAKE) --preset $(PRESET) -B $(BUILD)
	$(CMAKE_BUILD) $(BUILD)
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS) --output-log ctest.log

bench: toolchain
	$(CMAKE) --preset $(PRESET) -B $(BUILD)
	$(CMAKE_BUILD) $(BUILD) --target microbench

differential:
	@packaging/ensure-packages $(BUILD_PACKAGES) python3 ncbi-blast+
	@$(MAKE) --no-print-directory all
	SB_BUILD=$(abspath $(BUILD)) tests/differential/run

# ONLY and LABEL are regular expressions that select tests by name and by label.
sanitize:
	@packaging/ensure-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(CLANG_PACKAGES)
	$(CMAKE) --preset sanitize
	$(CMAKE_BUILD) --preset sanitize
	ctest --preset sanitize --parallel $(JOBS) $(if $(ONLY),-R '$(ONLY)') $(if $(LABEL),-L '$(LABEL)')

tsan:
	@packaging/ensure-packages $(BUILD_PACKAGES) $(CLANG_PACKAGES)
	$(CMAKE) --preset tsan
	$(CMAKE_BUILD) --preset tsan --target scatterblast
	tests/builds/tsan

# Under qemu: the kernel tests for aarch64, and the x86 executable on older CPUs.
cross:
	@packaging/ensure-packages $(BUILD_PACKAGES) python3 $(CROSS_PACKAGES)
	$(CMAKE) --preset aarch64
	$(CMAKE_BUILD) --preset aarch64
	ctest --preset aarch64 --parallel $(JOBS)
	@$(MAKE) --no-print-directory all
	cd tests/program && SB_BUILD=$(abspath $(BUILD)) python3 -B -m unittest -v test_old_cpus

growth: all
	@packaging/ensure-packages python3 time
	bench/growth.py --executable $(BUILD)/scatterblast

fuzz:
	@packaging/ensure-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(CLANG_PACKAGES)
	tests/fuzz/run

kill-test: all
	@packaging/ensure-packages python3
	cd tests/program && SB_BUILD=$(abspath $(BUILD)) SB_TRIALS=200 \
		python3 -B -m unittest test_resume.RandomKills

launcher-test: all
	@packaging/ensure-packages python3 iproute2 slurmctld slurmd slurm-client
	SB_BUILD=$(abspath $(BUILD)) tests/launchers/run

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

deb:
	@packaging/ensure-packages $(BUILD_PACKAGES) dpkg-dev file
	@$(MAKE) --no-print-directory all
	cd $(BUILD) && cpack

tarball: PRESET = tarball
tarball:
	@packaging/ensure-packages $(BUILD_PACKAGES) patchelf
	@$(MAKE) --no-print-directory all PRESET=$(PRESET)
	cd $(BUILD) && cpack

conda:
	rattler-build build --recipe packaging/conda --channel conda-forge --output-dir build-conda

test-packages: deb tarball conda
	@packaging/ensure-packages debootstrap xz-utils
	@$(MAKE) --no-print-directory deb PRESET=no-mpi
	SB_BUILD=$(abspath $(BUILD)) tests/builds/packages build-tarball/*.tar.gz $(BUILD)/*.deb \
		build-no-mpi/*.deb build-conda/*/*.conda

# Installs every package that .ci/run needs, and writes the compilation database for .ci/lint.
ci-setup: toolchain
	@packaging/ensure-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(CLANG_PACKAGES) $(LINT_PACKAGES)
	$(CMAKE) --preset $(PRESET) -B $(BUILD)

clean:
	rm -rf $(BUILD)
