# facecaffe on its own engine. From the root of the checkout:
#   docker build -f docker/engine.Dockerfile -t facecaffe .
FROM python:3.12-slim-bookworm

COPY . /opt/facecaffe
# PyTorch's wheel brings its own CUDA libraries, so `docker run --gpus all` needs no more.
RUN pip install --no-cache-dir --constraint /opt/facecaffe/constraints.txt /opt/facecaffe \
    && python /opt/facecaffe/tools/check_caffe.py

WORKDIR /workspace
CMD ["facecaffe", "--help"]
