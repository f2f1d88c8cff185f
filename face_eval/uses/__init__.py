"""Verifying, identifying and clustering photos with a fitted scorer."""
