# make demo    the example site and its scheduler, on 127.0.0.1: /admin/, reminders at /assistant/, and /orders/
# make test    the tests that need no server; ARGS goes to pytest

PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
ARGS ?=

PIP = "$(VENV)/bin/python" -m pip --disable-pip-version-check install --quiet

.PHONY: demo test

demo: $(VENV)/.demo-installed
	@exec "$(VENV)/bin/python" -m example_project.demo --port "$(PORT)"

test: $(VENV)/.test-installed
	"$(VENV)/bin/python" -m pytest -n 2 -m "not services" $(ARGS)

# Each step leaves its mark only when it has ended well, so an interrupted one is done again.
$(VENV)/.created:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "$(PYTHON) is not Python 3.11 or later. Name one that is, as in: make $(MAKECMDGOALS) PYTHON=python3.14" >&2; exit 1; }
	"$(PYTHON)" -m venv "$(VENV)"
	@touch "$@"

$(VENV)/.demo-installed: pyproject.toml Makefile | $(VENV)/.created
	$(PIP) --editable ".[holidays,metrics]"
	@touch "$@"

$(VENV)/.test-installed: pyproject.toml | $(VENV)/.created
	$(PIP) "pip>=25.1"
	$(PIP) --editable ".[mcp,metrics]" --group test
	@touch "$@"
