"""From photos to faces and their embeddings: the Recognizer, and the jobs that it serves."""
