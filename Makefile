PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
FACECAFFE_STOCK ?= $(CURDIR)/.stock-caffe
export FACECAFFE_STOCK

.PHONY: demo install test test-gpu lint stock-caffe peers manual reference prototxt proto

# FACES reaches the command through the environment, so that any folder name stays one word.
demo: $(VENV)/installed
	$(BIN)/facecaffe demo $(if $(value FACES),--faces "$$FACES")

install: $(VENV)/installed
	@echo "Installed. To use it:  source $(BIN)/activate"

# The tests start thousands of processes, and without bytecode each would compile the source anew.
test: export PYTHONDONTWRITEBYTECODE :=
test: $(VENV)/installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist loadgroup $(TEST_FLAGS)

test-gpu: $(VENV)/installed-dev
	$(BIN)/facecaffe check_caffe --gpu 0
	$(BIN)/python -m pytest tests/gpu --real-gpu
	$(BIN)/python -m benchmarks.speed gpu --gpu 0 --rounds 1

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=. $(BIN)/lint-imports

stock-caffe:
	scripts/install-stock-caffe "$$FACECAFFE_STOCK"
	@echo "BVLC Caffe 1.0 is installed, and \`make test\` will use it. To use it yourself:"
	@echo "    source $$FACECAFFE_STOCK/activate"
	@echo "    caffe train -solver ...      # and: facecaffe lfw_eval ..."

# Without their dependencies: they would pin an old PyTorch, compile dlib, and report their use.
peers:
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet --requirement benchmarks/peers/requirements.txt
	.peers/bin/pip install --quiet --no-deps facenet-pytorch==2.6.0 face_recognition==1.3.0 openvino==2026.5.1

manual: $(VENV)/installed-dev
	$(BIN)/mkdocs build --strict
	@echo "Open build/manual/index.html"

reference: $(VENV)/installed
	$(BIN)/python -m scripts.generate

prototxt: $(VENV)/installed
	$(BIN)/python -m facecaffe.training.recipes.published

# An old compiler on purpose: its output loads under every protobuf from 4.25 on.
proto:
	$(PYTHON) -m venv build/protoc
	build/protoc/bin/pip install --quiet grpcio-tools==1.62.3
	build/protoc/bin/python -m grpc_tools.protoc -Iengine --python_out=engine --pyi_out=engine \
		engine/caffe/proto/*.proto

$(VENV)/installed: setup.py requirements-stock.txt constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(PIP) --editable '.[dev]'
	touch $@
