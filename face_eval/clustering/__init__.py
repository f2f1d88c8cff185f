"""Grouping faces by person, from their features."""
