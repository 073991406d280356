"""The launcher's own processes: how they start, and how they end."""
