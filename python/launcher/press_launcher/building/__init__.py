"""Runs recipes through Olive, and verifies what comes out."""
