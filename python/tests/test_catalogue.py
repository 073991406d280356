import json
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_committed_catalogue_is_that_of_the_pinned_olive():
    generator = runpy.run_path(str(ROOT / "python/catalogue/generate.py"))
    committed = json.loads((ROOT / "crates/recipe/catalogue.json").read_text("utf-8"))
    assert json.loads(generator["render"](generator["catalogue"]())) == committed, "Run scripts/catalogue."
