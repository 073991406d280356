"""Answers the requests that Olive Press takes over HTTP. `docs/reference/serving.md` describes the endpoint."""
