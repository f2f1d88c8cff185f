"""Training: from a recipe's name and the data to its prototxts, and from those to weights."""
