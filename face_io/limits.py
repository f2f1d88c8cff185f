"""Sizes past which input is refused at once. Each lies well above what real work needs."""

IMAGE_PIXELS = 1 << 28  # The largest phone cameras give 200 million.
IMAGE_BYTES = 1 << 30
LINE_CHARACTERS = 10_000  # Two paths of the longest kind.
TABLE_LINE_CHARACTERS = 1 << 20  # A Kaggle row, with its image, has 37,000.
PROTOTXT_BYTES = 16 << 20
PROTOTXT_NESTING = 50
PICKLE_BYTES = 1 << 30  # insightface's lfw.bin has 63 MB.
PICKLE_STEPS = 2_000_000  # A pair takes 40 at most, and the usual test files have 7,000 or fewer.
