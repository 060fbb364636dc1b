"""The parts of H-TNPE-Bayes (Gu, Li et al.). Equation numbers are that paper's."""
