"""What a raw table means, and reading it."""
