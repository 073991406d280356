"""Sends a server far more than it can answer. Arguments: its port, its process and the rate. Prints JSON."""

import asyncio
import json
import statistics
import sys
import time
from pathlib import Path

PORT, SERVER, RATE = int(sys.argv[1]), sys.argv[2], float(sys.argv[3])
SECONDS, EARLY_SECONDS, OBJECTIVE = 25, 5, 0.1
BODY = b"A funny and moving film, which is a little too long for its story."
REQUEST = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)


def megabytes(process):
    folder = Path("/proc", process)
    children = [it for file in folder.glob("task/*/children") for it in file.read_text().split()]
    return int((folder / "statm").read_text().split()[1]) * 4096 / 1e6 + sum(map(megabytes, children))


async def ask(idle):
    began, (reader, writer) = (
        time.perf_counter(),
        idle.pop() if idle else await asyncio.open_connection("127.0.0.1", PORT),
    )
    writer.write(REQUEST)
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
    idle.append((reader, writer))
    return int(head.split()[1]), time.perf_counter() - began


async def main():
    idle, asked, began = [], [], time.perf_counter()
    while (now := time.perf_counter() - began) < SECONDS:
        asked += [asyncio.create_task(ask(idle)) for _ in range(int(now * RATE) - len(asked))]
        if now < EARLY_SECONDS:
            early = megabytes(SERVER) if now > EARLY_SECONDS - 0.2 else None
        await asyncio.sleep(0.005)
    last, ended = megabytes(SERVER), time.perf_counter()
    while (probe := await ask(idle))[0] != 200 or probe[1] > OBJECTIVE:
        await asyncio.sleep(0.01)
    recovered, answers = time.perf_counter() - ended, await asyncio.gather(*asked)
    answered, refused = ([seconds for status, seconds in answers if status == own] for own in (200, 503))
    assert len(answered) + len(refused) == len(answers)
    rates = {"answered_a_second": len(answered) / SECONDS, "refusal_ms": 1000 * statistics.median(refused)}
    print(json.dumps({"early_mb": early, "last_mb": last, "recovered_ms": 1000 * recovered, **rates}))


asyncio.run(main())
