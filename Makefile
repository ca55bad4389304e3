PYTHON ?= python3
VENV ?= .venv
FILECHECK ?= filecheck
BIN := $(VENV)/bin

# Without cached bytecode, each process that a test starts compiles loopxform anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint

run: $(VENV)/.run
	$(BIN)/xdsl-opt -p coalesce,for-to-while examples/scale.mlir

test: $(VENV)/.test
	FILECHECK=$(FILECHECK) $(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright --pythonpath $(BIN)/python

$(VENV)/.run: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.run
	$(BIN)/pip install -q -e '.[$*]'
	touch $@

# CI needs all three, and one install is quicker than three. It imports few of the installed
# modules, so it lets Python compile them on demand.
$(VENV)/.all: pyproject.toml
	$(PYTHON) -m venv --without-pip $(VENV)
	$(PYTHON) -m pip --python $(BIN)/python install -q --no-compile -e '.[test,lint]'
	touch $(VENV)/.run $(VENV)/.test $(VENV)/.lint $@
