"""Sets a model's outputs against its baseline's, and knows no task. The method is in docs/reference/quality.md."""
