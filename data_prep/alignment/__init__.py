"""Finding faces in photos, and warping them to a template."""
