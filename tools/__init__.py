"""The `facecaffe` command and its tools, each of which also runs as a file from a checkout."""
