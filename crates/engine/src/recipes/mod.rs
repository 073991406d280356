//! Finds, checks and keeps recipes.
