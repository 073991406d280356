"""Run by a Windows Python under Wine, with the installer. It installs, uses, upgrades and removes Olive Press."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import winreg
from contextlib import closing, suppress
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "releases/d2918f0"
FOLDER = Path(os.environ["LOCALAPPDATA"], "Olive Press")
DATA = Path(os.environ["LOCALAPPDATA"], "olive-press")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Olive Press.lnk")
OPEN_WITH = r"Software\Classes\Applications\olive-press-desktop.exe\shell\open\command"
UNINSTALL = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Olive Press"
VARIABLES = winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment")


def install(folder=FOLDER):
    subprocess.run(f'"{sys.argv[1]}" /S' + (f" /D={folder}" if folder != FOLDER else ""), check=True)


def uninstall(folder=FOLDER):
    """In place, since it would otherwise return before it has ended. It then cannot delete itself."""
    subprocess.run(f'"{folder}\\uninstall.exe" /S _?={folder}', check=True)
    (folder / "uninstall.exe").unlink()


def registered(key, name=""):
    with suppress(FileNotFoundError):
        return winreg.QueryValueEx(winreg.OpenKey(winreg.HKEY_CURRENT_USER, key), name)[0]


def press(*arguments, status=0):
    command = [FOLDER / "olive-press.exe", *arguments, "--json"]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
    assert ran.returncode == status, ran
    return json.loads(ran.stdout)


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def the_path_is_changed_only_where_that_is_safe():
    folder = Path(r"C:\Users\Zoë Müller\Olive Press")
    (folder / "docs").mkdir(parents=True, exist_ok=True)
    (folder / "docs/my own.txt").touch()
    # The last two are longer than a string of NSIS: one by itself, and one with our folder.
    for before, fits in [
        (rf"%USERPROFILE%\bin;{folder}2;C:\模型", True),
        ("C:\\a;" * 4000, False),
        ("C:\\a;" * 200, False),
    ]:
        winreg.SetValueEx(VARIABLES, "Path", 0, winreg.REG_EXPAND_SZ, before)
        install(folder)
        # Without being told, it goes where it is already.
        install()
        assert winreg.QueryValueEx(VARIABLES, "Path") == (
            f"{before};{folder}" if fits else before,
            winreg.REG_EXPAND_SZ,
        )
        uninstall(folder)
        assert (registered("Environment", "Path"), files_in(folder)) == (before, ["docs/my own.txt"]), files_in(folder)
    winreg.DeleteValue(VARIABLES, "Path")


def a_new_user_runs_an_example():
    install()
    assert registered("Environment", "Path") == str(FOLDER)
    assert registered(OPEN_WITH) == f'"{FOLDER}\\olive-press-desktop.exe" "%1"'
    assert registered(UNINSTALL, "DisplayVersion") == press("about")["version"]
    assert SHORTCUT.exists()
    (job,) = press("example", "tiny")
    assert job["verified"], job
    assert job["metrics"]["latency_ms"] > 0, job
    assert job["output"].startswith(str(DATA)), job["output"]


def a_missing_cpp_runtime_is_named():
    overrides = winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Wine\DllOverrides")
    winreg.SetValueEx(overrides, "msvcp140_1", 0, winreg.REG_SZ, "")
    try:
        problem = press("doctor", "--prove", status=1)["steps"][-1]["problem"]
    finally:
        winreg.DeleteValue(overrides, "msvcp140_1")
    assert (problem["code"], "vc_redist" in problem["hint"]) == ("cpp-runtime-missing", True), problem
    assert press("doctor", "--prove")["passed"]


def an_upgrade_leaves_a_running_program_alone_and_opens_a_releases_data():
    # The runner leaves by itself once its data folder has no database.
    while DATA.exists():
        shutil.rmtree(DATA, ignore_errors=True)
    with tempfile.TemporaryDirectory() as unpacked:
        shutil.unpack_archive(RELEASE / "data-folder.tar.xz", unpacked)
        shutil.copytree(Path(unpacked, "home"), DATA)
        with closing(sqlite3.connect(DATA / "olive-press.db")) as database:
            database.executescript(Path(unpacked, "olive-press.sql").read_text(encoding="utf-8"))
            released = database.execute("SELECT id, name, status FROM jobs ORDER BY id").fetchall()

    # It waits for a token on its input, and so holds its file as a runner does.
    elsewhere = os.environ | {"OLIVE_PRESS_HOME": tempfile.mkdtemp()}
    with subprocess.Popen(
        [FOLDER / "olive-press.exe", "token", "set"], stdin=subprocess.PIPE, env=elsewhere
    ) as running:
        install()
        assert running.poll() is None
        assert len(list(FOLDER.glob("*.old"))) == 1
        running.kill()
    install()
    assert not list(FOLDER.glob("*.old"))
    for number, name, status in released:
        job = press("show", str(number))
        assert (job["name"], job["status"]) == (name, status)
        assert job["output_removed"] or all(Path(it).is_relative_to(DATA) for it in job["outputs"]), job["outputs"]
    assert press("compare", "1")["rows"][-1]["metrics"]["speedup"] > 0


def a_removal_keeps_the_data():
    data = files_in(DATA)
    uninstall()
    assert not list(FOLDER.iterdir()), list(FOLDER.iterdir())
    assert (registered(OPEN_WITH), registered(UNINSTALL, "DisplayName"), SHORTCUT.exists()) == (None, None, False)
    assert (registered("Environment", "Path"), files_in(DATA)) == ("", data)


with suppress(FileNotFoundError):
    winreg.DeleteValue(VARIABLES, "Path")
for left in (FOLDER, DATA):
    shutil.rmtree(left, ignore_errors=True)
for check in [
    the_path_is_changed_only_where_that_is_safe,
    a_new_user_runs_an_example,
    a_missing_cpp_runtime_is_named,
    an_upgrade_leaves_a_running_program_alone_and_opens_a_releases_data,
    a_removal_keeps_the_data,
]:
    check()
    print("ok:", check.__name__.replace("_", " "), flush=True)
