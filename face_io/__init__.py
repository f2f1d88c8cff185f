"""Reading and writing the pipeline's files, and running a net over images."""
