"""Tools for any prototxt: summary, checks, conversion from forks, ONNX export, log plots."""
