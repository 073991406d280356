"""Writes an input just past each limit that the manual states."""

import gzip
import json
import wave
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

GOOD = json.loads(Path("good.json").read_text())


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def sparse(name, size):
    with Path(name).open("ab") as file:
        file.truncate(size)


def empty_files(folder, count, suffix):
    Path(folder).mkdir(parents=True)
    for number in range(count):
        Path(folder, f"{number}.{suffix}").touch()


sparse("long.json", 4_000_001)
write("deep.json", '{"input_model":' + "[" * 100_000 + "]" * 100_000 + "}")
write("aliases.yaml", "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)))
empty_files("many/class", 200_001, "png")
sparse("long.txt", 1_000_001)
for number in range(40):
    write(f"chain/{number}.txt", f"-r {number + 1}.txt\n")

values = list(range(300))
write(
    "runs.json",
    json.dumps({"a": {"inputs": ["good.json"], "matrix": {"workflow_id": values, "log_severity_level": values}}}),
)
write("wide.json", json.dumps({**GOOD, "workflow_id": "x" * 3_000_000}))
write("bytes.json", json.dumps({"a": {"inputs": ["wide.json"], "matrix": {"log_severity_level": values}}}))
sparse("export.json", 256_000_001)

sparse("long.csv", 64_000_001)
Path("packed.csv.gz").write_bytes(gzip.compress(b"a film,1\n" * 1_000_000) * 500)
write("rows.csv", "text,label\n" + "a film,1\n" * 6_000_000)
write("rows.jsonl", '{"text":"a"}\n' * 4_000_000)
write("columns.csv", "a," * 20_000_000 + "\n1,2\n")
write("rows.conll", "Paris B-LOC\n\n" * 4_000_000)
with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
    book.writestr("xl/worksheets/sheet1.xml", bytes(513_000_000))
np.lib.format.open_memmap("long.npy", "w+", np.float32, (50_000, 10_001))
np.savez("rows.npz", x=np.zeros(100_001, np.int8))

write("pairs/queries.tsv", "".join(f"q{number}\ta query\n" for number in range(101)))
write("pairs/corpus.tsv", "".join(f"d{number}\ta passage\n" for number in range(1000)))
write("pairs/qrels.txt", "".join(f"q{number} 0 d{number} 1\n" for number in range(101)))

write("pictures.json", json.dumps({"a": {"inputs": ["good.json"], "data": "pictures"}}))
Path("pictures").mkdir()
Image.new("1", (9000, 9000)).save("pictures/large.png")
Path("clips").mkdir()
with wave.open("clips/long.wav", "wb") as clip:
    clip.setparams((1, 1, 8000, 0, "NONE", ""))
    clip.writeframes(bytes(8000 * 660))
