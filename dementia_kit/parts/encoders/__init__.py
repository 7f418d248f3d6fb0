"""Encoders: from the visits so far to a state."""
