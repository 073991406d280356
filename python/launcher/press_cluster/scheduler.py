"""The scheduler of a trial cluster, on loopback."""

from __future__ import annotations

from distributed import Scheduler

from .line import Json, Line, RefusalError
from .reaching import NO_DASHBOARD, security


async def serve(line: Line, order: Json) -> None:
    port = order["port"]
    scheduler = Scheduler(host="127.0.0.1", port=port, security=security(order["cluster"]), **NO_DASHBOARD)
    try:
        await scheduler
    except (OSError, RuntimeError) as error:
        message = f"The scheduler cannot listen on port {port}: {error.__cause__ or error}."
        raise RefusalError("port-in-use", message, "Choose another (--port), or 0 for any that is free.") from error
    line.send({"ready": scheduler.address})
    await line.receive()
    await scheduler.close()
