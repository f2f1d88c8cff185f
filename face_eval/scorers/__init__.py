"""Ways to score two features, as estimators: constructors take settings, and `fit` learns."""
