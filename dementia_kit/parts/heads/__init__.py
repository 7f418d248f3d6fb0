"""Heads: from a state and a horizon to a forecast."""
