"""Run by a Windows Python, with the installer that hooks.nsi gives."""

import subprocess
import sys
import winreg
from contextlib import suppress
from pathlib import Path

FOLDER = Path(r"C:\Users\Zoë Müller\Olive Press")
OPEN_WITH = r"Software\Classes\Applications\olive-press-desktop.exe\shell\open\command"
VARIABLES = winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment")


def install():
    subprocess.run([sys.argv[1], "/S"], check=True)


def uninstall():
    subprocess.run(f'"{FOLDER}\\uninstall.exe" /S _?={FOLDER}', check=True)


def path():
    return winreg.QueryValueEx(VARIABLES, "Path")


def open_with():
    with suppress(FileNotFoundError):
        return winreg.QueryValue(winreg.HKEY_CURRENT_USER, OPEN_WITH)


with suppress(FileNotFoundError):
    winreg.DeleteValue(VARIABLES, "Path")
install()
assert path()[0] == str(FOLDER), path()
assert open_with() == f'"{FOLDER}\\olive-press-desktop.exe" "%1"'

# The last two are longer than a string of NSIS: one by itself, and one with our folder.
for before, fits in [
    (rf"%USERPROFILE%\bin;{FOLDER}2;C:\模型", True),
    ("C:\\a;" * 4000, False),
    ("C:\\a;" * 200, False),
]:
    winreg.SetValueEx(VARIABLES, "Path", 0, winreg.REG_EXPAND_SZ, before)
    install()
    install()
    assert path() == (f"{before};{FOLDER}" if fits else before, winreg.REG_EXPAND_SZ), path()
    uninstall()
    assert (path()[0], open_with()) == (before, None), path()
winreg.DeleteValue(VARIABLES, "Path")

# It waits for a token on its input, and so holds its file as a runner does.
with subprocess.Popen([FOLDER / "olive-press.exe", "token", "set"], stdin=subprocess.PIPE) as running:
    install()
    assert running.poll() is None
    assert len(list(FOLDER.glob("*.tmp"))) == 1
    running.kill()
install()
assert not list(FOLDER.glob("*.tmp"))
subprocess.run([FOLDER / "olive-press.exe", "--version"], check=True)
