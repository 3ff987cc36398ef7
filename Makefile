# Each target makes its own virtual environment and builds the kernels. They need only Python 3.11
# or later and a C compiler.

PYTHON ?= python3
KERNELS := $(shell find eacc cnbc -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
MODULES := $(subst /,.,$(basename $(filter %.pyx,$(KERNELS))))
BUILD_INPUTS := setup.py pyproject.toml $(KERNELS)

.PHONY: demo test lint docs wheels test-platforms bench sanitize test-plain test-oldest clean

demo: .venv-demo/installed
	.venv-demo/bin/python docs/examples/demo.py

test: .venv/installed
	.venv/bin/python -m pytest

lint: .venv/installed
	.venv/bin/pip install --quiet --group lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	PATH="$(CURDIR)/.venv/bin:$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	.venv/bin/mypy
	.venv/bin/stubtest --mypy-config-file pyproject.toml --ignore-missing-stub --ignore-disjoint-bases $(MODULES)

# The manual as a site, in build/site. A broken link fails it.
docs: .venv-docs/tools
	PATH="$(CURDIR)/.venv-docs/bin:$$PATH" mkdocs build --strict

# These two need x86-64 Linux and micromamba. ARGS=--all runs every test. See docs/platforms.md.
PLATFORMS ?= linux-64 linux-aarch64 win-64 osx-arm64
wheels: .venv-wheels/tools $(PLATFORMS:%=build/python/%/conda-meta)
	for platform in $(PLATFORMS); do .ci/build-wheel $$platform || exit; done

test-platforms: PLATFORMS = linux-aarch64 win-64
test-platforms: .venv-wheels/tools
	$(MAKE) wheels PLATFORMS="$(PLATFORMS)"
	for platform in $(PLATFORMS); do .ci/test-wheel $$platform $(ARGS) || exit; done

# For example: make bench NAME=paper ARGS="--data FOLDER"
NAME ?= speed
bench: .venv-bench/installed
	.venv-bench/bin/python bench/run.py $(NAME) $(ARGS)

# The next three test a copy of the source, so that their kernels never replace the fast ones.
copy = rm -rf build/$@ && mkdir -p build/$@ && $(PYTHON) -m venv .venv-$@ && tar -c --exclude='*.so' \
	eacc cnbc tests docs bench setup.py pyproject.toml README.md CHANGELOG.md LICENSE | tar -x -C build/$@
pytest = ../../.venv-$@/bin/python -m pytest $(ARGS)

# With Cython's bounds checks, AddressSanitizer and UndefinedBehaviorSanitizer (gcc, Linux).
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	$(copy)
	EACC_CHECKED=1 CC=gcc CFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		.venv-$@/bin/pip install --quiet --editable "build/$@[test]"
	cd build/$@ && ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		$(pytest) --capture=sys -m "not capped"

# With the scalar loops that MSVC gets. It has no arrays of variable length either.
test-plain:
	$(copy)
	CFLAGS="-DEACC_PLAIN_C -Werror=vla" .venv-$@/bin/pip install --quiet --editable "build/$@[test]"
	cd build/$@ && EACC_EXPECT_PLAIN_C=1 $(pytest)

# With the oldest release of each dependency that pyproject.toml allows (Python 3.11).
test-oldest: .venv-wheels/tools
	$(copy)
	.venv-wheels/bin/uv pip install --quiet --python .venv-$@ --resolution lowest-direct \
		--editable "build/$@[test]"
	cd build/$@ && $(pytest)

clean:
	rm -rf build dist .venv .venv-* *.egg-info
	find eacc cnbc -name '*.so' -delete

# pip reads dependency groups from version 25.1.
environment = $(PYTHON) -m venv $(1) && $(1)/bin/pip install --quiet "pip>=25.1"

.venv-%/tools: pyproject.toml
	$(call environment,$(@D))
	$(@D)/bin/pip install --quiet --group $*
	touch $@

build/python/%/conda-meta:
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --platform $* \
		--override-channels --channel conda-forge python=3.11

.venv/installed: EXTRAS = [test]
.venv-bench/installed: EXTRAS = [bench]
%/installed: $(BUILD_INPUTS)
	$(call environment,$*)
	@echo "Installing the dependencies and compiling the kernels, which takes a few minutes."
	$*/bin/pip install --quiet --editable ".$(EXTRAS)"
	touch $@
