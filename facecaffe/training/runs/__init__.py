"""What the records of runs say: their scores, their settings, and how they compare."""
