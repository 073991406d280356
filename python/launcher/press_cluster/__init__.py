"""The Dask side: it finds slots on workers, and carries messages that only the two ends in Rust understand."""

from __future__ import annotations

import asyncio
import importlib
import os
import sys
import traceback

from .line import Line, RefusalError


def serve() -> None:
    asyncio.run(_serve(Line()))


async def _serve(line: Line) -> None:
    try:
        line.listen()
        if first := await line.receive():
            order = first[0]
            await importlib.import_module(f"{__package__}.{order['role']}").serve(line, order)
    except RefusalError as refusal:
        line.send({"failed": refusal.problem})
    except Exception as error:
        traceback.print_exception(error)
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        message = f"Dask failed: {type(cause).__name__}: {cause}"
        line.send({"failed": RefusalError("dask-failed", message, "cluster.log in the data folder has more.").problem})
    sys.stderr.flush()
    # Dask's threads and finalisers would wait for peers that may have gone.
    os._exit(0)
