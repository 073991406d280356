from press_launcher import messages, serve


def test_every_request_has_a_handler_of_its_types():
    """That makes mypy check each against the runner's definition."""
    assert list(serve.HANDLERS) == list(messages.REQUESTS)
    for name, types in messages.REQUESTS.items():
        annotations = serve.handler(name).__annotations__
        assert (annotations["request"], annotations["return"]) == types, name
