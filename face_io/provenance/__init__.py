"""What a model was trained on, and the rule that keeps it out of a test."""
