"""Turns each kind of data into the feeds that models take."""
