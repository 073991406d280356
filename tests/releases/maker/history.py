"""Uses a release in every way that stores something."""

import time

from release import Release

EXPORTS = {
    "json": "comparison.json",
    "csv": "comparison.csv",
    "md": "comparison.md",
    "html": "comparison.html",
    "xlsx": "comparison.xlsx",
    "pareto-svg": "pareto.svg",
    "latency-svg": "latency.svg",
}


def make(release: Release) -> dict[str, int]:
    """Returns the id of each job, by what it stands for."""
    jobs: dict[str, int] = {}

    def job(name: str, line: str, status: int = 0) -> None:
        """Names the first job that the command adds."""
        print(f"{name}: {line}", flush=True)
        known = {it["id"] for it in release.json("jobs")}
        release.text(line, status)
        jobs[name] = min({it["id"] for it in release.json("jobs")} - known)

    job("accuracy", "run classifier.json --data reviews.tsv")
    job("top_class", "run classifier.json --data reviews.tsv --label-column none --name unlabelled")
    job("embeddings", "run embedder.json --data reviews.tsv --label-column none")
    job("perplexity", "run language.json --data reviews.tsv --label-column none")
    job("damaged", "run fragile.json --data rows.npz")
    job("cosine_and_consent", "run scripted.json --trust")
    job("evaluator", "run evaluated.json --no-measure")
    job("failed", "run failing.json --trust", 1)
    job("batch", "batch channels --file batches.yaml")
    job("measurement", f"compare {jobs['accuracy']} {jobs['batch'] + 1} --profile --threads 1 --time 1s")
    job("repair", f"repair {jobs['damaged']}")
    job("search", "optimize fragile.onnx --data rows.npz --goal size --provider cpu --max-quality-drop 5")
    # No trial lasts as long as this objective, so some rate holds however busy the machine is.
    job("load_test", f"capacity {jobs['accuracy']} --slo-ms 500000 --time 1s")
    job("cancelled", "add embedder.json")
    release.text(f"cancel {jobs['cancelled']}")
    jobs["queued_measurement"] = queued_measurement(release, jobs)
    job("queued", "add classifier.json --data reviews.tsv --name waiting --time-limit 2h")

    release.text(f"pin {jobs['accuracy']}")
    release.text("library import classifier.json")
    release.text("settings --max-accuracy-drop 3.5 --min-agreement 0.8 --time-limit 3h --notify off --theme dark")
    release.text("settings --concurrency 1")
    release.text("cluster settings --concurrency 3 --time-limit 1h")
    for form, file in EXPORTS.items():
        release.text(f"compare {jobs['measurement']} --format {form} --output {file}")
    return jobs


def queued_measurement(release: Release, jobs: dict[str, int]) -> int:
    """A measurement starts at once, so only a retry can leave one in the queue."""
    client = release.start(f"compare {jobs['accuracy']} {jobs['batch']} --time 1s")
    while not (found := release.json("jobs --status queued,setting_up,running,measuring")):
        if client.poll() is not None:
            raise SystemExit(f"The measurement ended before it could be cancelled: {client.communicate()}")
        time.sleep(0.05)
    number = int(found[0]["id"])
    release.text(f"cancel {number}")
    client.communicate()
    release.text(f"retry {number} --add")
    return number
