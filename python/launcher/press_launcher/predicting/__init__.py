"""The functions that a saved model's `predict.py` is made of. Trying and serving a model call the very same ones.

Their source is copied into that script, so they are written for its reader. They import nothing else of the launcher,
and fail on a bad input with a ValueError. A library that only some models need is imported where it is used.
"""
