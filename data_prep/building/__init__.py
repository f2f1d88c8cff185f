"""LMDB and h5 training sets."""
