"""Cleaning, merging, splitting and balancing lists of images."""
