"""The pipes to the program that started us: a line of JSON, then as many bytes as it announces."""

from __future__ import annotations

import asyncio
import json
import os
import threading
from typing import Any

Json = dict[str, Any]
Message = tuple[Json, bytes]


class RefusalError(Exception):
    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.problem = {"code": code, "message": message, "hint": hint}


class Line:
    def __init__(self) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._received: asyncio.Queue[Message | None] = asyncio.Queue()

    def listen(self) -> None:
        """On a thread, since Windows cannot wait on a pipe in an event loop."""
        loop = asyncio.get_running_loop()

        def read() -> None:
            while (head := self._input.readline()).endswith(b"\n"):
                message = json.loads(head)
                loop.call_soon_threadsafe(self._received.put_nowait, (message, self._input.read(message["bytes"])))
            loop.call_soon_threadsafe(self._received.put_nowait, None)

        threading.Thread(target=read, daemon=True).start()

    async def receive(self) -> Message | None:
        """Nothing, once the other end has closed or says that it is about to."""
        received = await self._received.get()
        return None if received is None or received[0].get("close") else received

    def send(self, message: Json, body: bytes = b"") -> None:
        self._output.write(json.dumps({**message, "bytes": len(body)}).encode() + b"\n")
        self._output.write(body)
        self._output.flush()
