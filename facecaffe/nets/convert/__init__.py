"""Rewrites a fork's net to stock layers and ours."""
