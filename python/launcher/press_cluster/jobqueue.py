"""Workers that Slurm or LSF starts, through dask-jobqueue. What is not set here comes from its own configuration."""

from __future__ import annotations

import asyncio
import os
import shlex
import shutil
from typing import Any

import dask
from dask_jobqueue import JobQueueCluster
from dask_jobqueue.lsf import LSFJob
from dask_jobqueue.slurm import SLURMJob, slurm_format_bytes_ceil
from distributed import Security

from .line import Json, Line, RefusalError
from .reaching import NO_DASHBOARD

NAMES = {"slurm": "Slurm", "lsf": "LSF"}
SUBMITS = {"slurm": "sbatch", "lsf": "bsub"}
# The command that gives the states of jobs, and the states in which one has ended.
LISTS = {"slurm": ["squeue", "--noheader", "--format=%T", "--jobs"], "lsf": ["bjobs", "-noheader", "-o", "stat"]}
ENDED = {"DONE", "EXIT", "COMPLETED", "COMPLETING", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL"}
USUAL = {"cores": 2, "memory": "8GB"}
# dask-jobqueue's half an hour would not see a first environment and a model built.
WALLTIME_SECONDS = 4 * 3600
LOOK_SECONDS = 10
MOST_BARREN = 2


def job_class(order: Json) -> Any:
    cluster = order["cluster"]
    files = [name for name in ("tls_ca_file", "tls_cert", "tls_key") if name in cluster]
    flags = [word for name in files for word in (f"--{name.replace('_', '-')}", cluster[name])]
    base: Any = SLURMJob if cluster["manager"] == "slurm" else LSFJob

    class Job(base):  # type: ignore[misc]
        def __init__(self, scheduler: str, name: str, **options: Any) -> None:
            super().__init__(scheduler, name, **options)
            own = ["worker", scheduler, "--name", name, "--slots", "1", "--leave-after", "1m", *flags]
            self._command_template = "exec " + shlex.join([*order["program"], *own])

        async def _submit_job(self, script: str) -> Any:
            # dask-jobqueue would throw away what bsub says against a job.
            if getattr(self, "use_stdin", False):
                return await self._call([f"{self.submit_command} < {shlex.quote(script)}"], shell=True)
            return await super()._submit_job(script)

    return Job


def job_options(order: Json) -> Json:
    cluster = order["cluster"]
    manager, is_slurm = cluster["manager"], cluster["manager"] == "slurm"

    def configured(key: str) -> Any:
        return dask.config.get(f"jobqueue.{manager}.{key}", None)

    options = {
        "cores": cluster.get("cores") or configured("cores") or USUAL["cores"],
        "memory": str(cluster.get("memory_bytes") or configured("memory") or USUAL["memory"]),
        "processes": 1,
        "job_name": "olive-press",
        # Jobs start in the folder that they were submitted from. A header cannot hold a path with a space.
        "log_directory": ".",
        "queue": cluster.get("queue"),
        "account" if is_slurm else "project": cluster.get("account"),
    }
    # Where its configuration has these, they would win over the cores and the memory.
    if cores := cluster.get("cores"):
        options["job_cpu" if is_slurm else "ncpus"] = cores
    if memory := cluster.get("memory_bytes"):
        options |= {"job_mem": slurm_format_bytes_ceil(memory)} if is_slurm else {"mem": memory}
    if "walltime_seconds" in cluster or configured("walltime") in ("00:30:00", "00:30"):
        hours, minutes = divmod(-(-cluster.get("walltime_seconds", WALLTIME_SECONDS) // 60), 60)
        options["walltime"] = f"{hours:02}:{minutes:02}" + (":00" if is_slurm else "")
    own = [f"--gres=gpu:{gpus}" if is_slurm else f'-gpu "num={gpus}"'] if (gpus := cluster.get("gpus")) else []
    options["job_extra_directives"] = [*own, *(configured("job-extra-directives") or [])]
    return options


class Allocation:
    """A scheduler of our own, with as many jobs as the concurrency. They are cancelled when it ends."""

    def __init__(self, order: Json, keys: Security) -> None:
        self._order, self._keys, self._manager = order, keys, order["cluster"]["manager"]
        self._count: int = order["count"]

    async def __aenter__(self) -> Allocation:
        name, submit = NAMES[self._manager], SUBMITS[self._manager]
        if not shutil.which(submit):
            hint = f"Run the batch on a machine from which {name} jobs can be submitted."
            raise RefusalError("manager-absent", f"{name} is not here: there is no `{submit}` on the PATH.", hint)
        os.makedirs(self._order["folder"], exist_ok=True)
        os.chdir(self._order["folder"])
        is_secure = bool(self._keys.require_encryption)
        self._cluster = await JobQueueCluster(
            job_cls=job_class(self._order),
            asynchronous=True,
            security=self._keys if is_secure else None,
            protocol="tls://" if is_secure else "tcp://",
            scheduler_options={"host": self._order["cluster"].get("listen", "127.0.0.1"), **NO_DASHBOARD},
            **job_options(self._order),
        )
        self.address: str = self._cluster.scheduler_address
        try:
            await self._fill()
        except RefusalError:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.wait([asyncio.ensure_future(self._cluster.close())], timeout=15)

    async def _fill(self) -> None:
        try:
            self._cluster.scale(jobs=self._count)
            await self._cluster
        except RuntimeError as error:
            reason = " ".join(str(error).rpartition("stderr:")[2].split())
            message = f"{NAMES[self._manager]} refused the workers' job: {reason}"
            raise RefusalError("manager-refused", message, "`olive-press cluster script` prints that job.") from error

    async def keep_up(self, workers: list[Json]) -> None:
        """Replaces the jobs that have ended, unless they keep ending with no worker to show for it."""
        barren = 0
        while True:
            for _ in range(LOOK_SECONDS):
                await asyncio.sleep(1)
                barren = 0 if workers else barren
            jobs = dict(self._cluster.workers) if len(workers) < self._count else {}
            ended = [name for name, job in jobs.items() if await self._has_ended(job.job_id)]
            barren += bool(ended) and len(ended) == len(jobs)
            if barren == MOST_BARREN:
                message = f"The jobs that {NAMES[self._manager]} started ended before any worker joined."
                hint = f"Their logs are in {self._order['folder']}. Nodes reach the scheduler only with --listen."
                raise RefusalError("no-worker", message, hint)
            for name in ended:
                self._cluster.worker_spec.pop(name, None)
            await self._fill()

    async def _has_ended(self, job: str) -> bool:
        pipe = asyncio.subprocess.PIPE
        listing = await asyncio.create_subprocess_exec(*LISTS[self._manager], job, stdout=pipe, stderr=pipe)
        states, complaint = await listing.communicate()
        # A manager that does not answer has said nothing about the job.
        has_answered = listing.returncode == 0 or b"Invalid job id" in complaint or b"not found" in complaint
        return has_answered and set(states.decode().split()) <= ENDED


async def serve(line: Line, order: Json) -> None:
    """Only writes the script."""
    line.send({"ready": job_class(order)("SCHEDULER", "NAME", **job_options(order)).job_script()})
