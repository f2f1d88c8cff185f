"""The names of the fusions and the scorers, as options take them and scorer files store them."""

FUSION_NAMES = ("original", "mirror", "concat", "add", "average", "max", "min", "avg+min")
SCORER_NAMES = ("cosine", "euclidean", "joint-bayesian", "routing")
