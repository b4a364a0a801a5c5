# Every target sets up what it needs in .venv. Python 3.11 or newer is all that must be there.
PYTHON ?= python3
OPERATOR ?= batch-job reference
CLUSTER ?= auto
ARGS ?=
# For `make test` and `make test-kind`: more of the expression of marks, such as "and not slow".
ONLY ?=
IMAGE ?= job-conformance:dev
BASE_IMAGE ?= python:3.13-slim
MACHINE ?= $(shell uname -m)
BIN := .venv/bin
READY := .venv/.ready
IMAGE_FILES := dist/image/.ready
TEST := $(BIN)/pytest
USUAL := not kind and not browser and not frameworks and not upstream

.PHONY: conformance test test-fast test-kind test-browser test-frameworks test-upstream lint styles mutants mutation findings reproducers bench compare soak docs site baseline wheel image-files image lock setup

# Every operator is run; the first status that is not 0 is the result. Kubernetes' known defects do not fail it.
# Under one --out, each further operator gets a folder beside it.
conformance: $(READY)
	@worst=0; apart=; for operator in $(OPERATOR); do \
		$(BIN)/job-conformance run --operator "$$operator" --cluster "$(CLUSTER)" --known-defects $$apart $(ARGS); status=$$?; \
		apart=$(if $(findstring --out,$(ARGS)),--new-folder); \
		[ $$status -ne 130 ] || exit 130; [ $$worst -ne 0 ] || worst=$$status; \
	done; exit $$worst

styles:
	$(MAKE) conformance CLUSTER=embedded ARGS="--strict $(ARGS)" \
		OPERATOR="$(basename $(notdir $(wildcard manifests/operators/reference-*.yaml)))"

test: $(READY)
	$(TEST) -m "$(USUAL) $(ONLY)" -n 4 --dist loadfile --no-loadscope-reorder $(ARGS)

test-fast: $(READY)
	$(TEST) -m "$(USUAL) and not cluster" -n auto --dist loadfile $(ARGS)

test-kind test-browser test-frameworks test-upstream: test-%: $(READY)
	$(TEST) -m "$* $(ONLY)" $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

mutants mutation findings reproducers bench compare soak docs site baseline: $(READY)
	$(BIN)/python -m tools.$@ $(ARGS)

wheel: $(READY)
	rm -f dist/*.whl
	$(BIN)/python -m hatchling build --target wheel

# Apart from the build, which then needs no network.
image-files: $(IMAGE_FILES)
test-kind: $(IMAGE_FILES)
$(IMAGE_FILES): $(READY) $(shell find conformance manifests images -type f -not -path '*__pycache__*' -not -path '*/.*')
	$(MAKE) wheel
	rm -rf dist/image
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
		--python-version 3.13 $(foreach libc,2014 _2_28 _2_34,--platform manylinux$(libc)_$(MACHINE)) \
		--constraint requirements.lock --target dist/image/packages dist/*.whl
	@touch $@

image: image-files
	docker build --build-arg BASE_IMAGE="$(BASE_IMAGE)" --file images/suite/Dockerfile --tag "$(IMAGE)" dist/image

lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" -o requirements.lock $(ARGS)

setup: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.lock
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	$(BIN)/python -m compileall -q conformance images/reference-operator
	@touch $@
