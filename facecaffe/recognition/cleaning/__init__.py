"""Cleaning a set by its faces: from files and a model to a list, a table and a page."""
