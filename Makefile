PYTHON ?= python3
VENV := .venv
INSTALL := $(VENV)/bin/python -m pip install --quiet --editable
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: conformance faults test lint ports kits browsers godot windows packaging mutation bench dev build clean

# `make conformance OPTIONS=--verbose` prints the tables too.
conformance: build
	$(VENV)/bin/twinstep check --strict $(OPTIONS)
	$(VENV)/bin/twinstep diff golden/stories examples/vault.json $(OPTIONS)
	$(VENV)/bin/twinstep faults --quick $(OPTIONS)

faults: build
	$(VENV)/bin/twinstep faults

test: dev
	$(VENV)/bin/python ts_engine/build.py test
	$(VENV)/bin/pytest -n auto --dist loadfile -q

lint: dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	$(VENV)/bin/python ts_engine/build.py lint

ports: dev
	bash ports/check.sh
	$(VENV)/bin/python tests/guides.py docs/guides/porting.md

kits: dev
	bash kits/check.sh

browsers: dev
	$(VENV)/bin/pytest -n 2 -q tests/in_browsers.py
	$(VENV)/bin/python tests/guides.py docs/guides/browsers.md docs/guides/large-games.md

godot: build
	$(VENV)/bin/twinstep diff examples/godot/target.txt --config examples/godot/twinstep.toml

windows: build
	bash tests/windows.sh

packaging: dev
	bash tests/packaging.sh
	$(VENV)/bin/python tests/guides.py docs/guides/scale.md

mutation: dev
	$(VENV)/bin/python mutation/run.py

bench: build
	$(VENV)/bin/python -m benchmarks.speed
	$(VENV)/bin/python -m benchmarks.growth
	$(VENV)/bin/python -m benchmarks.findings
	$(VENV)/bin/python -m benchmarks.search
	$(VENV)/bin/python -m benchmarks.logs
	$(VENV)/bin/python -m benchmarks.simulations
	$(VENV)/bin/python -m benchmarks.functions
	$(VENV)/bin/python -m benchmarks.cases
	$(VENV)/bin/python -m benchmarks.inputs
	$(VENV)/bin/python -m benchmarks.marks
	$(VENV)/bin/python -m benchmarks.places benchmarks/twin_games/blind
	$(VENV)/bin/python -m benchmarks.browsers

dev: build $(VENV)/.dev

# After `pip install .`, or in a copied checkout, .venv would run other code than what is here.
build: $(VENV)/.installed
	@$(VENV)/bin/python -c 'import os, sys, twinstep_kit as kit; sys.exit(not os.path.samefile(kit.__path__[0], "py_engine/twinstep_kit"))' \
		2>/dev/null || $(INSTALL) .
	@$(VENV)/bin/python ts_engine/build.py
	@$(VENV)/bin/python -m compileall -q conformance py_engine

clean:
	rm -rf $(VENV) node_modules ts_engine/dist

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "twinstep needs Python 3.11 or later; name one with make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(INSTALL) '.[dev,ink,dask]'
	@touch $@
