"""Adds a wheel with one module to a package index in a folder: INDEX NAME VERSION [REQUIREMENT...]"""

import sys
import zipfile
from pathlib import Path

index, name, version, *requirements = sys.argv[1:]
module = name.replace("-", "_")
facts = f"{module}-{version}.dist-info"
files = {
    f"{module}.py": f"VERSION = {version!r}\n",
    f"{facts}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    + "".join(f"Requires-Dist: {requirement}\n" for requirement in requirements),
    f"{facts}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
}
files[f"{facts}/RECORD"] = "".join(f"{path},,{len(text)}\n" for path, text in files.items()) + f"{facts}/RECORD,,\n"

wheel = Path(index, name, f"{module}-{version}-py3-none-any.whl")
wheel.parent.mkdir(parents=True, exist_ok=True)
with zipfile.ZipFile(wheel, "w") as archive:
    for path, text in files.items():
        archive.writestr(path, text)
wheel.with_name("index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
