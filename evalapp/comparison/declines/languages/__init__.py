"""The languages in which a declining answer is recognised, with a module for each family."""
