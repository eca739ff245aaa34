PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bench samples chromium

run: .venv/installed
	$(BIN)/ntm-lab

test: .venv/installed-for-tests chromium
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2 --dist loadfile

bench: .venv/installed-for-tests chromium
	$(BIN)/python -m benchmarks

samples: .venv/installed
	$(BIN)/python scripts/samples.py

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/python -m pip install -q -e ".[test]"
	touch $@

# Debian's own build where there is apt, and otherwise Playwright's.
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
chromium: .venv/installed-for-tests
	@if command -v chromium >/dev/null; then :; \
	elif command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -q && $(SUDO) apt-get install -qy --no-install-recommends chromium; \
	else $(BIN)/playwright install chromium; fi
