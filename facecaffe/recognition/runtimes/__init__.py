"""What runs a net: pycaffe, or a compiled runtime."""
