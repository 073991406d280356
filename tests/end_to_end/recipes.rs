//! Checking, importing and keeping recipes from the command line.
