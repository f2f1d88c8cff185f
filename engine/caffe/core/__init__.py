"""The net: blobs, the wiring between layers, and the passes over them."""
