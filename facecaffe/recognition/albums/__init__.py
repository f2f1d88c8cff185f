"""Sorting an album by person, and showing who was found."""
