PYTHON ?= python3
BIN := .venv/bin
KERNEL := pyproject.toml stream_nb/_kernel.pyx $(wildcard stream_nb/native/*.pxi)

# Or each command that a test starts would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint soak benchmark clean

demo: .venv/installed  ## FILE=posts.csv replays your own file
	@$(BIN)/stream-nb demo $(if $(FILE),"$$FILE")
	@printf '\nTo have stream-nb on your PATH:  . .venv/bin/activate\n'

test: .venv/installed-test
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-lint .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soak: .venv/installed-test  ## 1,000 kills on three Kafka nodes; ARGS="--kills 50" for fewer
	$(BIN)/python tests/soak/soak.py $(ARGS)
	$(BIN)/pytest tests/soak/three_nodes.py

benchmark: .venv/installed-benchmark  ## runs them all; fails at the end if a target was missed
	@status=0; for name in accuracy tweeteval few_labels drift spikes speed commands broker archive longevity page; do \
		echo "## $$name"; $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

clean:
	rm -rf .venv build *.egg-info stream_nb/_kernel.c stream_nb/_kernel.*.so

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: $(KERNEL) | $(BIN)/python
	@echo "Installing into .venv, and compiling the kernel (about a minute)..."
	@touch stream_nb/_kernel.pyx
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# Named, pip takes the extra of the installed project; given the path, it would compile it again.
.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check 'stream-nb[$*]'
	@touch $@
