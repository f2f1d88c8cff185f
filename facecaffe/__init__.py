"""The face pipeline as a library."""
