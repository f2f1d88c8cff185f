"""Where a face lies in an image: the template, patches on it, and jitter around it."""
