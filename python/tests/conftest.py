import io
import json
import os
from pathlib import Path

import pytest
from press_launcher.channel import Channel
from press_launcher.serve import NO_TELEMETRY

os.environ.update(NO_TELEMETRY)


class Recorder(Channel):
    """The real channel, with a runner that lets every stage start at once."""

    def __init__(self):
        self.written = io.StringIO()
        super().__init__(io.StringIO("{}\n" * 1000), self.written)

    def events(self, kind):
        return [event for event in map(json.loads, self.written.getvalue().splitlines()) if event["event"] == kind]


@pytest.fixture
def channel():
    return Recorder()


@pytest.fixture
def tiny():
    return Path(__file__).parents[2] / "tests/cases/tiny.onnx"
