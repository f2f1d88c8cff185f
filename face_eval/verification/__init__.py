"""Verification on pairs in folds, as LFW and CFP do it."""
