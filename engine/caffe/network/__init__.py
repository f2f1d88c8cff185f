"""The net: the wiring between its layers, and the passes over them."""
