"""Batches of faces, prepared in other processes."""
