"""The text files that users bring, cut into lines and cells."""
