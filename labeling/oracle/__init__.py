"""The steps, and the arithmetic that turns their labels into oracles and agreement figures."""
