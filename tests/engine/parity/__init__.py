"""Cases on which the engine must agree with stock Caffe, and stock's stored outputs for them.

After adding or changing a case, install stock Caffe (`make stock-caffe`) and run

    python -m tests.engine.parity.write
"""
