"""The one road from examples to scores, and the timing and memory that are measured beside it."""
