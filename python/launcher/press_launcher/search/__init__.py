"""What searches and repairs need to know about a model."""
