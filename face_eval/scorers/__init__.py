"""Ways to score two features, as estimators: constructors take settings, and `fit` learns.

>>> import numpy as np
>>> random = np.random.default_rng(0)
>>> people = np.repeat(np.arange(50), 4)
>>> features = random.normal(size=(50, 16))[people] + 0.5 * random.normal(size=(200, 16))
>>> scorer = Pca(8, JointBayesian()).fit(features, people)
>>> scorer.all_scores(features[:1], features[3:5]) > 0
array([[ True, False]])
"""

from face_eval.scorers.base import Cosine, Euclidean
from face_eval.scorers.joint_bayesian import JointBayesian
from face_eval.scorers.pca import Pca

__all__ = ["Cosine", "Euclidean", "JointBayesian", "Pca"]
