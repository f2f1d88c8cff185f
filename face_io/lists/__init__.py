"""Which images there are and whom they show, from folders, list files and tables."""
