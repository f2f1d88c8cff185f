"""From a recipe's name and the data to its prototxts."""
