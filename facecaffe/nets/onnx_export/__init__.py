"""A deploy net as an ONNX model, with a free batch size."""
