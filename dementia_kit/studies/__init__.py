"""One function a command. Each wires the folders before it together."""
