"""DeepID2 as a whole: a net per patch, greedy selection, PCA, Joint Bayesian and an SVM."""
