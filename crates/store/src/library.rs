//! The recipes that the user has imported or saved.
