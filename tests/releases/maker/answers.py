"""Records what a release prints about the data folder that `history` has made."""

import re
from typing import Any

from release import Release

Json = dict[str, Any]

# Their keys are the user's or a package's, and are no fields of ours.
OPEN_MAPPINGS = {"recipe", "packages", "olive"}


def stored(release: Release, jobs: dict[str, int]) -> list[Json]:
    """Questions whose answers follow from what is stored, and so must never change."""
    compared = [jobs[name] for name in ("top_class", "embeddings", "perplexity", "damaged", "measurement", "search")]
    in_both = [
        *(f"compare {number}" for number in compared),
        "compare --batch channels --goal quality",
        "compare comparison.json --goal size",
        f"compare {jobs['measurement']} --against comparison.json",
        f"capacity {jobs['load_test']}",
        "settings",
        "queue",
    ]
    in_json = ["jobs --pinned", "jobs failing", "batches", "batches channels", "library list"]
    in_json += ["library export 1", "cluster settings", "batch everything --file batches.yaml --dry-run"]
    in_json += [f"stages {jobs['accuracy']}"]
    in_text = ["jobs", "jobs --degraded", f"logs {jobs['failed']}"]
    for number in sorted(job["id"] for job in release.json("jobs")):
        in_json.append(f"show {number} --samples")
        in_text.append(f"show {number}")
    gates = [f"compare {jobs['damaged']} --max-quality-drop 1"]
    asked = [(line, 0) for line in in_both + in_json] + [(line, 1) for line in gates]
    read = [(line, 0) for line in in_both + in_text] + [(line, 1) for line in gates]
    return [
        *({"run": f"{line} --json", "status": it, "json": abridged(release.json(line, it))} for line, it in asked),
        *({"run": line, "status": it, "text": release.text(line, it).splitlines()} for line, it in read),
    ]


def abridged(value: Any, key: str = "") -> Any:
    """Timings would be most of the fixture, so a sum that depends on their order stands for them."""
    if key == "latency_ns":
        return f"{len(value)} with the weighted sum {sum(place * it for place, it in enumerate(value, 1))}"
    if key == "made_at":
        return "now"
    if isinstance(value, dict):
        return {name: abridged(it, name) for name, it in value.items()}
    return [abridged(it) for it in value] if isinstance(value, list) else value


def session(release: Release, jobs: dict[str, int]) -> list[Json]:
    """Commands, in order, whose values depend on the moment or the machine. Their fields and statuses do not."""
    built, failed, queued = jobs["accuracy"], jobs["failed"], jobs["queued"]
    succeeding = [
        *("about", "doctor", "env", "env prepare", "env plan classifier.json", "token", "example", "presets"),
        *("passes", "passes OnnxDynamicQuantization", "check classifier.json batches.yaml", "new fragile.onnx"),
        *("export classifier.json", "sweep fragile.json --vary passes.quantize.per_channel=true,false"),
        *("library import embedder.json", "library duplicate 1", "library add 1", "library remove 2"),
        *("batch everything --file batches.yaml --list-inputs", "clean", "clean --older-than 30d --dry-run"),
        *("add scripted.json", "queue halt", "queue stop", f"report {built}", f"logs {built}", f"wait {built}"),
        *(f"rename {built} renamed", f"unpin {built}", f"pin {built} {failed}", f"limit {queued} 1h"),
        *(f"move {queued} --first", f"cancel {queued}", f"retry {failed} --add", f"rerun {built} --add"),
        *(
            f"compare {built} --goal size --save best",
            f"compare {built} --output again.csv",
            f"delete {jobs['cancelled']}",
        ),
    ]
    refused = [f"wait {queued}", "show 9999", "check misspelt.json", "run misspelt.json", f"delete {built}"]
    refused += ["settings --min-agreement 2", "batch absent --file batches.yaml", "optimize absent.onnx"]
    refused += [f"repair {jobs['repair'] + 1}", f"capacity {jobs['damaged']}", "explain 9999"]
    wrong = ["no-such-command", "show", "jobs --no-such-flag", "compare 1 --goal luck"]
    return [
        *({"run": f"{it} --json", "status": 0, "fields": fields(release.json(it))} for it in succeeding),
        *({"run": f"{it} --json", "status": 1, "fields": fields(release.json(it, 1))} for it in refused),
        *({"run": it, "status": 2, "text": release.text(it, 2).splitlines()} for it in wrong),
    ]


def fields(value: Any, path: str = "") -> dict[str, str]:
    """The type of each field, by its path. That of a field which is only ever null is not known."""
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    found = {path: kinds.get(type(value), "number")}
    inner: list[tuple[str, Any]] = []
    if isinstance(value, list):
        inner = [("*", it) for it in value]
    elif isinstance(value, dict) and path.rpartition("/")[2] not in OPEN_MAPPINGS:
        inner = list(value.items())
    for name, it in inner:
        for place, kind in fields(it, f"{path}/{name}").items():
            if found.get(place, "null") == "null":
                found[place] = kind
    return found


def commands(release: Release, command: str = "") -> dict[str, list[str]]:
    """The flags of each command. One that takes a value ends in `=`, and is listed again with each of its choices."""
    text = release.text(f"{command} --help")
    flags = []
    for entry in re.split(r"\n(?= {2,6}-)", text)[1:]:
        head = re.split(r" {2,}|\n", entry.strip())[0]
        names = [name + "=" * ("<" in head) for name in re.findall(r"(?<!\S)--?[\w-]+", head)]
        choices = re.search(r"\[possible values: (.*?)\]", " ".join(entry.split()))
        flags += names + [names[-1] + choice for choice in (choices[1].split(", ") if choices else [])]
    found = {command: flags}
    for name in re.findall(r"^  (\S+)", text.partition("\nCommands:\n")[2].partition("\n\n")[0], re.MULTILINE):
        if name != "help":
            found |= commands(release, f"{command} {name}".strip())
    return found
