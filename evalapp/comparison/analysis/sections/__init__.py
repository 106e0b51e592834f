"""The parts of an analysis, one question to a module. Each result can be stored as JSON."""
