"""Figures of merit, from scores. A higher score always means more alike."""
