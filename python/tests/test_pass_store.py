import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from press_launcher.building.linking import linking_only_where_safe
from press_launcher.building.pass_store import PassStore
from press_launcher.models import content
from press_launcher.models.content import Digests


def make(folder):
    (folder / "m").write_text("model")
    return {"path": str(folder / "m")}


def obtain_thirty(folder):
    return [PassStore(folder).obtain(f"k{number}", make) for number in range(30)]


def test_a_key_is_built_once_however_many_processes_ask(tmp_path):
    with ProcessPoolExecutor(4, multiprocessing.get_context("spawn")) as processes:
        for entries in zip(*processes.map(obtain_thirty, [tmp_path] * 4), strict=True):
            assert sorted(entry.reused for entry in entries) == [False, True, True, True]
            assert len({entry.build for entry in entries}) == 1


def test_a_failure_a_half_built_entry_or_an_edited_one_is_never_served(tmp_path):
    store = PassStore(tmp_path)
    with pytest.raises(ZeroDivisionError):
        store.obtain("k", lambda folder: make(folder) and 1 / 0)
    (tmp_path / "k/model").mkdir(parents=True)
    make(tmp_path / "k/model")
    entry = store.obtain("k", make)
    assert not entry.reused
    Path(entry.model["path"]).write_text("edited")
    assert not store.obtain("k", make).reused
    assert store.obtain("k", make).reused


def test_a_large_file_is_read_again_only_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "SETTLED_AFTER_NS", -1)
    (weights := tmp_path / "w").write_bytes(b"a" * (2 << 20))
    digests = Digests(tmp_path / "digests")
    first = digests.of_file(weights)
    (memo,) = (tmp_path / "digests").iterdir()
    memo.write_text("f" * 64)
    assert digests.of_file(weights) == "f" * 64

    # The same size and modification time, as `cp -p` and `rsync` leave them.
    times = weights.stat()
    (replacement := tmp_path / "new").write_bytes(b"b" * (2 << 20))
    os.utime(replacement, ns=(times.st_atime_ns, times.st_mtime_ns))
    replacement.replace(weights)
    assert digests.of_file(weights) not in (first, "f" * 64)


@pytest.mark.parametrize(
    "setting", [{"data_files": "d/a.json"}, {"data_files": {"train": "d/*.json"}}, {"data_dir": "d"}]
)
def test_settings_follow_the_content_of_the_data_that_they_name(tmp_path, monkeypatch, setting):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d").mkdir()
    digests = Digests(tmp_path / "digests")
    (tmp_path / "d/a.json").write_text("one")
    before = digests.resolve(setting)
    (tmp_path / "d/a.json").write_text("two")
    assert digests.resolve(setting) != before


def test_a_word_that_happens_to_name_a_folder_is_left_as_a_word(tmp_path):
    assert Digests(tmp_path).resolve({"separator": "/", "split": "."}) == {"separator": "/", "split": "."}


def test_a_result_shares_a_file_with_the_store_alone_and_an_edit_to_it_is_never_served(tmp_path):
    from olive.common.utils import hardlink_copy_file

    def make_large(folder):
        (folder / "m").write_bytes(bytes(2 << 20))
        return {"path": str(folder / "m")}

    store, output = PassStore(tmp_path / "store"), tmp_path / "output"
    output.mkdir()
    stored, users = store.obtain("k", make_large).model["path"], make_large(tmp_path)["path"]
    with linking_only_where_safe(store.folder, output):
        for source, name in [(stored, "first"), (stored, "second"), (users, "third")]:
            hardlink_copy_file(source, output / name)
    assert [os.stat(file).st_nlink for file in (output / "second", output / "third", users)] == [1, 1, 1]
    assert store.obtain("k", make_large).reused

    (output / "first").write_bytes(b"edited")
    assert Path(store.obtain("k", make_large).model["path"]).read_bytes() == (output / "second").read_bytes()
    assert (output / "first").read_bytes() == b"edited"


def test_jobs_that_overlap_build_again_without_taking_away_what_another_reads(tmp_path):
    def obtain(owner):
        return PassStore(tmp_path, only_own=owner, apart=True).obtain("k", make)

    entries = [obtain(owner) for owner in (None, "first", "second")]
    assert len({entry.model["path"] for entry in entries}) == 3
    assert [obtain(owner).build for owner in (None, "first", "second")] == [entry.build for entry in entries]
