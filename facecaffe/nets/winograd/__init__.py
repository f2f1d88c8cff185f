"""An ONNX graph rewritten so that its wide 3x3 convolutions take fewer multiplications."""
