PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lint extension install

demo: install
	@PATH="$(BIN):$$PATH" sh fixtures/demo.sh

test: install
	"$(BIN)/pytest" --numprocesses auto --dist worksteal $(PYTEST_FLAGS)

lint: install
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"

extension:
	cd editors/vscode && npm install --no-audit --no-fund --no-package-lock && npm run package

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv "$(VENV)"
	"$(BIN)/pip" install --quiet --editable ".[dev]"
	"$(BIN)/python" -m compileall -q tslint
	touch $@
