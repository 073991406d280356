"""Answers the requests that Olive Press takes over HTTP. `docs/serving.md` describes the endpoint."""
