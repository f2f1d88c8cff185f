"""Trained models: their definitions, their weights, and running them over images."""
