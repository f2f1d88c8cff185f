"""Finding what is wrong with the labels of a set of faces, from their features."""
