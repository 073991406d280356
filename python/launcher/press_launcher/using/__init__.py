"""Puts a finished model to use: saves it with what it needs, and lets someone try it beside its baseline."""
