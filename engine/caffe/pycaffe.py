"""The module in which stock Caffe completes its classes, and from which some scripts take them."""

# ruff: noqa: F401

from caffe._caffe import (
    NCCL,
    AdaDeltaSolver,
    AdaGradSolver,
    AdamSolver,
    NesterovSolver,
    Net,
    RMSPropSolver,
    SGDSolver,
    Timer,
)
