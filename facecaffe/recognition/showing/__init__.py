"""Showing who was found: photos with boxes and names, and a page of the people."""
