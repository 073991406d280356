"""Makes a release's fixture. `scripts/pin-release` runs this with the program, its environments and the new folder."""

import fcntl
import json
import shutil
import socket
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import answers
import history
import user_files
from release import HOME, ROOT, USER, Release

MACHINE = "release-machine"
# The program makes these again whenever it needs them.
NOT_KEPT = ("*.lock", "launcher", "tools", "downloads", "reserve", "runner-program.txt", "environment.log")


def main() -> None:
    program, environments, fixture = (Path(argument).resolve() for argument in sys.argv[1:])
    socket.sethostname(MACHINE)
    release = Release(program, environments)
    ROOT.mkdir()
    try:
        USER.mkdir()
        user_files.write(USER)
        jobs = history.make(release)
        keep_folders(release, fixture)
        write(fixture / "jobs.json", jobs)
        write(fixture / "commands.json", answers.commands(release))
        write(fixture / "stored.json", answers.stored(release, jobs))
        write(fixture / "session.json", answers.session(release, jobs))
    finally:
        shutil.rmtree(ROOT)


def keep_folders(release: Release, fixture: Path) -> None:
    """The database is kept as SQL, so that the tests can change the paths in it."""
    with (HOME / "runner.lock").open() as lock:
        # The runner holds this until it has left.
        fcntl.flock(lock, fcntl.LOCK_EX)
    shutil.copytree(USER, fixture / "user")
    kept = ROOT / "kept"
    shutil.copytree(HOME, kept / "home", ignore=shutil.ignore_patterns(*NOT_KEPT, "olive-press.db*"))
    with closing(sqlite3.connect(HOME / "olive-press.db")) as database:
        (kept / "olive-press.sql").write_text("\n".join(database.iterdump()) + "\n", encoding="utf-8")
    for file in filter(Path.is_file, kept.rglob("*")):
        with suppress(UnicodeDecodeError):
            file.write_bytes(release.neutral(file.read_bytes().decode()).encode())
    shutil.make_archive(str(fixture / "data-folder"), "xztar", kept)


def write(file: Path, entries: list[Any] | dict[str, Any]) -> None:
    """One entry a line."""

    def line(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    if isinstance(entries, dict):
        text = "{\n" + ",\n".join(f"{line(name)}: {line(it)}" for name, it in entries.items()) + "\n}\n"
    else:
        text = "[\n" + ",\n".join(map(line, entries)) + "\n]\n"
    file.write_text(text, encoding="utf-8")


main()
