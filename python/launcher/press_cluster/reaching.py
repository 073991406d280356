"""What a client and a worker both do first: reach the scheduler, and compare its versions with ours."""

from __future__ import annotations

import asyncio
import ssl
from importlib.metadata import version

import dask
from distributed import Security
from distributed.core import rpc

from .line import Json, RefusalError

SECONDS = 10
# Dask's own messages are made of these, so they must be the scheduler's.
MATCHED = ("dask", "distributed", "msgpack", "cloudpickle", "tornado", "toolz")
# Dask serves HTTP even with no dashboard, and by default to every interface.
NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def security(cluster: Json) -> Security:
    """The files that were named serve every role. Otherwise Dask's own configuration holds."""
    if "tls_ca_file" not in cluster:
        return Security()
    own = {"cert": cluster.get("tls_cert"), "key": cluster.get("tls_key")}
    files = {f"tls_{role}_{kind}": file for role in ("client", "scheduler", "worker") for kind, file in own.items()}
    return Security(require_encryption=True, tls_ca_file=cluster["tls_ca_file"], **files)


def address_of(cluster: Json, keys: Security) -> str:
    scheme, _, place = str(cluster["address"]).rpartition("://")
    has_port = place.rpartition(":")[2].isdigit()
    return f"{scheme or ('tls' if keys.require_encryption else 'tcp')}://{place if has_port else place + ':8786'}"


async def missing_versions(address: str, keys: Security, role: str) -> dict[str, str]:
    """The scheduler's versions, if its Dask is not ours."""
    dask.config.set({"distributed.comm.timeouts.connect": SECONDS})
    try:
        async with rpc(address, connection_args=keys.get_connection_args(role)) as scheduler:
            found = (await asyncio.wait_for(scheduler.versions(), 2 * SECONDS))["packages"]
    except (OSError, TypeError, RuntimeError, ValueError) as error:
        cause = error.__cause__ or error
        is_tls = address.startswith("tls") or isinstance(cause, ssl.SSLError) or keys.require_encryption
        hint = "Check the address, and that it is running."
        hint += " Check the TLS files too." if is_tls else " If it uses TLS, give its files (--tls-ca-file)."
        reason = str(cause).partition(">: ")[2] or str(cause) or "it does not answer"
        message = f"The Dask scheduler at {address} could not be reached: {reason.rstrip('.')}."
        raise RefusalError("scheduler-unreachable", message, hint) from error
    theirs = {name: str(found[name]).partition("+")[0] for name in MATCHED if found.get(name)}
    return {} if theirs["distributed"] == version("distributed") else theirs
