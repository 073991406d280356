"""Runs a release's program on a data folder whose paths and variables say nothing about this machine."""

import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path("/tmp/olive-press-release")
# The tests put their own folders in place of these.
HOME, USER = ROOT / "home", ROOT / "user"


@dataclass
class Release:
    program: Path
    environments: Path

    def start(self, line: str) -> subprocess.Popen[str]:
        # A job stores the variables of whoever added it.
        variables = {
            "PATH": os.defpath,
            "HOME": str(ROOT),
            "TZ": "UTC",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "OLIVE_PRESS_HOME": str(HOME),
            "OLIVE_PRESS_ENVIRONMENTS": str(self.environments),
        }
        command, pipe = [str(self.program), *shlex.split(line)], subprocess.PIPE
        return subprocess.Popen(command, cwd=USER, env=variables, stdout=pipe, stderr=pipe, encoding="utf-8")

    def text(self, line: str, status: int = 0) -> str:
        process = self.start(line)
        printed, aside = process.communicate()
        if process.returncode != status:
            raise SystemExit(f"`{line}` ended with {process.returncode}, not {status}:\n{printed:.3000}\n{aside}")
        return self.neutral(printed)

    def json(self, line: str, status: int = 0) -> Any:
        return json.loads(self.text(f"{line} --json", status))

    def neutral(self, text: str) -> str:
        text = text.replace(str(self.environments), str(ROOT / "environments"))
        return text.replace(str(self.program), str(ROOT / "olive-press"))
