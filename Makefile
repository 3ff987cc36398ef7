# Each target makes its own virtual environment and builds the kernels. They need only Python 3.11
# or later and a C compiler.

PYTHON ?= python3
KERNELS := $(shell find eacc cnbc -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
MODULES := $(subst /,.,$(basename $(filter %.pyx,$(KERNELS))))
BUILD_INPUTS := setup.py pyproject.toml $(KERNELS)

.PHONY: demo test lint docs bench sanitize clean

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

# For example: make bench NAME=paper ARGS="--data FOLDER"
NAME ?= speed
bench: .venv-bench/installed
	.venv-bench/bin/python bench/run.py $(NAME) $(ARGS)

# The tests with Cython's bounds checks, AddressSanitizer and UndefinedBehaviorSanitizer (gcc, Linux).
# It works on a copy, so that the slow kernels never replace the fast ones.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	rm -rf build/sanitize && mkdir -p build/sanitize
	tar -c --exclude='*.so' eacc cnbc tests docs setup.py pyproject.toml README.md LICENSE \
		| tar -x -C build/sanitize
	$(PYTHON) -m venv .venv-sanitize
	EACC_CHECKED=1 CC=gcc CFLAGS="$(SANITIZERS) -g1" LDFLAGS="$(SANITIZERS)" \
		.venv-sanitize/bin/pip install --quiet --editable "build/sanitize[test]"
	cd build/sanitize && ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		../../.venv-sanitize/bin/python -m pytest --capture=sys -m "not capped"

clean:
	rm -rf build dist .venv .venv-* *.egg-info
	find eacc cnbc -name '*.so' -delete

# pip reads dependency groups from version 25.1.
environment = $(PYTHON) -m venv $(1) && $(1)/bin/pip install --quiet "pip>=25.1"

.venv-%/tools: pyproject.toml
	$(call environment,$(@D))
	$(@D)/bin/pip install --quiet --group $*
	touch $@

.venv/installed: EXTRAS = [test]
.venv-bench/installed: EXTRAS = [bench]
%/installed: $(BUILD_INPUTS)
	$(call environment,$*)
	@echo "Installing the dependencies and compiling the kernels, which takes a few minutes."
	$*/bin/pip install --quiet --editable ".$(EXTRAS)"
	touch $@
