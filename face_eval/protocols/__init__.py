"""CFP, IJB-A and gallery protocols."""
