"""Runs Olive and measures models on behalf of the Olive Press runner."""
