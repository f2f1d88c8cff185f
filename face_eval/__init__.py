"""Features, fusion, scoring and the verification protocols."""
