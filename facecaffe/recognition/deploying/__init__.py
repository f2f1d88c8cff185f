"""A model as one ONNX file, with all that another program needs to use it."""
