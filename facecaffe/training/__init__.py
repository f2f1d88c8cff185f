"""Net and solver builders for the training recipes."""
