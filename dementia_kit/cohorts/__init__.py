"""From typed rows to a checked cohort; saving and loading it."""
