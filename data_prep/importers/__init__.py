"""Public face sets, from their own layouts to a list and a table."""
