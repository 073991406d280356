"""The submitter's end. Every call goes through the scheduler, so only that must be within reach."""

from __future__ import annotations

import asyncio
import json
import time
import uuid
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any

from distributed import Client, Future

from .line import Json, Line, RefusalError
from .reaching import SECONDS, address_of, missing_versions, security

# A peer that has said nothing for this long is lost.
SILENCE_SECONDS = 60
LOOK_SECONDS = 0.5
# As text, since the scheduler unpickles each task, and need have neither our package nor our version of Python.
TASK = "__import__('press_cluster.worker').worker.hold(topic, 'olive-press-' + number)"


class Slots:
    def __init__(self, line: Line, client: Client) -> None:
        self._line, self._client, self._topic = line, client, f"olive-press-{uuid.uuid4().hex}"
        self._tasks: dict[str, Future] = {}
        self._asked: dict[str, int] = {}
        self._running: set[asyncio.Task[None]] = set()
        client.subscribe_topic(self._topic, self._granted)

    async def take_requests(self) -> None:
        while received := await self._line.receive():
            request, body = received
            if request["op"] == "slot":
                self._slot(request)
            elif request["op"] == "leave":
                self._asked.pop(request["ticket"], None)
                self._start(self._leave(request, self._tasks.pop(request["ticket"])))
            else:
                self._start(self._call(request, body))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def _slot(self, request: Json) -> None:
        ticket = request["ticket"]
        names = {"topic": self._topic, "number": ticket.removeprefix("olive-press-")}
        self._asked[ticket] = request["id"]
        self._tasks[ticket] = self._client.submit(
            eval, TASK, names, key=ticket, resources=request["resources"], workers=request["workers"]
        )
        self._tasks[ticket].add_done_callback(lambda _: self._client.loop.add_callback(self._refused, ticket))

    def _granted(self, event: tuple[float, Json]) -> None:
        if (id_ := self._asked.pop(event[1]["ticket"], None)) is not None:
            self._line.send({"id": id_, "answer": event[1]["address"]})

    def _refused(self, ticket: str) -> None:
        if (id_ := self._asked.pop(ticket, None)) is not None:
            self._line.send({"id": id_, "trouble": "its Dask task ended before the job began"})

    async def _leave(self, request: Json, task: Future) -> None:
        # Releasing the task would do, but the worker takes a moment to notice that.
        if request["worker"]:
            with suppress(Exception):
                await asyncio.wait_for(self._proxy(request, b"", b""), 2)
        task.release()

    async def _call(self, request: Json, body: bytes) -> None:
        try:
            reply = await self._proxy(request, json.dumps(request["question"]).encode(), body)
            self._line.send({"id": request["id"], "answer": json.loads(reply["answer"])}, reply["body"])
        except Exception as error:
            self._line.send({"id": request["id"], "trouble": f"{type(error).__name__}: {error}"})

    async def _proxy(self, request: Json, question: bytes, body: bytes) -> Any:
        message = {"op": "olive_press", "ticket": request["ticket"], "question": question, "body": body}
        return await self._client.scheduler.proxy(msg=message, worker=request["worker"])


async def _watch(line: Line, client: Client, known: list[Json]) -> None:
    """Tells of each change among the workers, and returns when the scheduler is lost."""
    heard: dict[str, tuple[float, float]] = {}
    answered, is_first = time.monotonic(), True
    while client.status == "running" and time.monotonic() - answered < SILENCE_SECONDS:
        asking = asyncio.ensure_future(client.scheduler.identity())
        while not asking.done() and client.status == "running" and time.monotonic() - answered < SILENCE_SECONDS:
            await asyncio.wait([asking], timeout=LOOK_SECONDS)
        if asking.done() and not asking.cancelled() and not asking.exception():
            answered, workers = time.monotonic(), []
            for address, facts in asking.result()["workers"].items():
                # The scheduler keeps a silent worker for minutes, and its clock is not ours.
                if address not in heard or heard[address][0] != facts["last_seen"]:
                    heard[address] = facts["last_seen"], answered
                if answered - heard[address][1] < SILENCE_SECONDS:
                    workers.append(_described(address, facts))
            if workers != known or is_first:
                known[:], is_first = workers, False
                line.send({"workers": workers, "address": client.scheduler.address})
        await asyncio.sleep(LOOK_SECONDS)


def _described(address: str, facts: Json) -> Json:
    return {
        **json.loads(facts.get("olive_press", "{}")),
        "address": address,
        "name": str(facts["name"]),
        "slots": facts["nthreads"],
        "busy": facts.get("metrics", {}).get("task_counts", {}).get("executing", 0),
        "resources": sorted(facts["resources"]),
    }


async def serve(line: Line, order: Json) -> None:
    cluster = order["cluster"]
    keys, known = security(cluster), list[Json]()
    async with AsyncExitStack() as stack:
        watches = []
        if "manager" in cluster:
            from .jobqueue import Allocation

            allocation = await stack.enter_async_context(Allocation(order, keys))
            address = allocation.address
            watches.append(allocation.keep_up(known))
        else:
            address = address_of(cluster, keys)
            if versions := await missing_versions(address, keys, "client"):
                return line.send({"needs": versions})
        client = await Client(address, security=keys, asynchronous=True, set_as_default=False, timeout=SECONDS)
        requests = asyncio.create_task(Slots(line, client).take_requests())
        others = [asyncio.create_task(watch) for watch in [_watch(line, client, known), *watches]]
        ended, _ = await asyncio.wait([requests, *others], return_when=asyncio.FIRST_COMPLETED)
        for task in others:
            task.cancel()
        for task in ended:
            task.result()
        if requests not in ended:
            hint = "Retry it, or run the batch again, when the scheduler is back. Finished passes are reused."
            raise RefusalError("interrupted", f"The Dask scheduler at {address} was lost.", hint)
        await asyncio.wait([asyncio.ensure_future(client.close())], timeout=2)
