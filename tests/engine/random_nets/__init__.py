"""Small nets drawn from a seed, on which the engine must agree with stock Caffe.

The tests use the first few seeds. With stock Caffe installed, this tries any others:

    python -m tests.engine.random_nets.explore 100 600
"""
