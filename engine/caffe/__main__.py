"""`python -m caffe`, which is what `torchrun -m caffe train ...` starts."""

from caffe.cli import main

main()
