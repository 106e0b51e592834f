"""How far two columns agree: the three correlations, and kappa."""
