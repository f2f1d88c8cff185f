"""The names of the fusions and the scorers. They stand apart so that --help needs no NumPy."""

FUSION_NAMES = ("original", "mirror", "concat", "add", "average", "max", "min", "avg+min")
SCORER_NAMES = ("cosine", "euclidean", "joint-bayesian", "routing")
