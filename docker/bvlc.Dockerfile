# The pipeline on BVLC Caffe, built from source with CUDA and Python layers. From the checkout's root:
#   docker build -f docker/bvlc.Dockerfile -t facecaffe-bvlc .
# Ubuntu 22.04 is the last whose protobuf needs no patch, and CUDA 11.8 the first that knows sm_90.
FROM nvidia/cuda:11.8.0-devel-ubuntu22.04

COPY . /opt/facecaffe
RUN /opt/facecaffe/docker/build-bvlc-caffe --packages /opt/caffe \
    && rm -rf /var/lib/apt/lists/*

ENV PATH=/opt/caffe/bin:$PATH \
    PYTHONPATH=/opt/facecaffe:/opt/caffe/source/python
WORKDIR /workspace
CMD ["python", "/opt/facecaffe/tools/check_caffe.py"]
