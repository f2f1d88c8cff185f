"""From folders of faces to training sets."""
