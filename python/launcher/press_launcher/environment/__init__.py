"""What a Python environment holds, and whether its providers work."""
