"""Layers of the AMSoftmax and NormFace fork, with its blobs, so that its models load."""
