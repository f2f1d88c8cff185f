"""Commands whose flags are not yet made from a function of the library."""
