"""A Dask worker whose tasks do nothing but hold a slot while the submitter works with our Rust side."""

from __future__ import annotations

import asyncio
import itertools
import json
import time
from dataclasses import dataclass, field

from distributed import Worker
from distributed.comm import get_address_host
from distributed.utils import get_ip

from .line import Json, Line, Message
from .reaching import NO_DASHBOARD, SECONDS, address_of, missing_versions, security

# Longer than a submitter waits for a silent worker, so that it is the submitter that gives up.
LEASE_SECONDS = 90
LOOK_SECONDS = 0.25


@dataclass
class Slot:
    heard: float = field(default_factory=time.monotonic)
    calls: int = 0
    left: asyncio.Event = field(default_factory=asyncio.Event)


class Desk:
    def __init__(self, line: Line, worker: Worker) -> None:
        self._line, self._worker = line, worker
        self._slots: dict[str, Slot] = {}
        self._answers: dict[int, asyncio.Future[Message]] = {}
        self._ids = itertools.count()
        self.loop = asyncio.get_running_loop()

    async def hold(self, topic: str, ticket: str) -> None:
        slot = self._slots[ticket] = Slot()
        self._worker.log_event(topic, {"ticket": ticket, "address": self._worker.address})
        left = asyncio.create_task(slot.left.wait())
        while not left.done() and self._is_wanted(ticket) and time.monotonic() - slot.heard < LEASE_SECONDS:
            await asyncio.wait([left], timeout=LOOK_SECONDS)
            slot.heard = time.monotonic() if slot.calls else slot.heard
        left.cancel()
        del self._slots[ticket]
        self._line.send({"left": ticket})

    def _is_wanted(self, ticket: str) -> bool:
        """The scheduler cancels the tasks of a client that has gone."""
        task = self._worker.state.tasks.get(ticket)
        return task is not None and task.state != "cancelled"

    async def call(self, ticket: str, question: bytes, body: bytes) -> Json:
        """With no ticket, a question that needs no slot. With no question, the slot is given up."""
        slot = self._slots.get(ticket) if ticket else Slot()
        if slot is None or not question:
            if slot:
                slot.left.set()
            return {"answer": b"null", "body": b""}
        id_ = next(self._ids)
        self._answers[id_] = self.loop.create_future()
        self._line.send({"id": id_, "ticket": ticket, "question": json.loads(question)}, body)
        slot.calls += 1
        try:
            message, body = await self._answers[id_]
        finally:
            slot.calls, slot.heard = slot.calls - 1, time.monotonic()
            del self._answers[id_]
        return {"answer": json.dumps(message["answer"]).encode(), "body": body}

    async def take_answers(self) -> None:
        while received := await self._line.receive():
            if waiting := self._answers.get(received[0]["id"]):
                waiting.set_result(received)


_desk: Desk


def hold(topic: str, ticket: str) -> None:
    """The Dask task."""
    asyncio.run_coroutine_threadsafe(_desk.hold(topic, ticket), _desk.loop).result()


async def serve(line: Line, order: Json) -> None:
    global _desk
    cluster = order["cluster"]
    keys = security(cluster)
    address = address_of(cluster, keys)
    if versions := await missing_versions(address, keys, "worker"):
        return line.send({"needs": versions})
    worker = Worker(
        address,
        # Only the interface that leads to the scheduler, which is loopback for a scheduler on loopback.
        host=cluster.get("listen") or get_ip(get_address_host(address)),
        name=order["name"],
        nthreads=order["slots"],
        resources=order["resources"],
        startup_information={"olive_press": lambda _: json.dumps(order["facts"])},
        local_directory=order["folder"],
        security=keys,
        memory_limit=0,
        death_timeout=3 * SECONDS,
        **NO_DASHBOARD,
    )
    _desk = Desk(line, worker)
    worker.handlers["olive_press"] = _desk.call
    await worker
    line.send({"ready": address})
    ends = [asyncio.create_task(_desk.take_answers()), asyncio.create_task(worker.finished())]
    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    await asyncio.wait([asyncio.create_task(worker.close(timeout=1, executor_wait=False))], timeout=2)
