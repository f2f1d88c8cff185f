"""The recipes at their published settings, one folder each."""
