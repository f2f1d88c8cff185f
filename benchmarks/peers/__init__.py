"""Programs that do our jobs with other libraries. They run in the environment of `make peers`."""
