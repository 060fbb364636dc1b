"""The names that ``--method`` takes."""

HIERARCHICAL = ("h-tnpe-bayes", "tnpe-bayes", "h-pca-bayes", "pca-bayes")
METHODS = ("auto", *HIERARCHICAL, "elm", "selective-cart", "selective-bpnn", "selective-lstm")
