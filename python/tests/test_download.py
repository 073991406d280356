import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import HfApi, constants
from press_launcher.failure import PressError
from press_launcher.models import download

FILES = ["config.json", "train_script.py", "model.safetensors"]


@pytest.fixture
def mirror(tmp_path, monkeypatch, channel):
    """Downloads from a hub that lists every file, and answers for some with an error."""
    refused = {}

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            listing = [{"type": "file", "path": file, "size": 2, "oid": "0"} for file in FILES]
            body = json.dumps(listing if "/tree/" in self.path else {}).encode()
            self.send_response(refused.get(name, 200))
            etag = hashlib.sha1(name.encode()).hexdigest()
            for header, value in {"Content-Length": len(body), "ETag": etag, "X-Repo-Commit": "a" * 40}.items():
                self.send_header(header, str(value))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    def fetch(answers):
        refused.update(answers)
        return download.download({"model": {"name": "a/b", "revision": "main", "marker": "config.json"}}, channel)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        api = HfApi(f"http://127.0.0.1:{server.server_port}", token=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(download, "hf_hub_download", api.hf_hub_download)
        monkeypatch.setattr(download, "list_repo_tree", api.list_repo_tree)
        yield fetch
        server.shutdown()


def test_a_small_file_that_a_mirror_lists_and_lacks_is_passed_over(mirror, tmp_path):
    assert mirror({"train_script.py": 404}) == {"offline": False}
    assert sorted(file.name for file in tmp_path.glob("*/snapshots/*/*")) == ["config.json", "model.safetensors"]


@pytest.mark.parametrize("answers", [{"model.safetensors": 404}, {"config.json": 404}, {"train_script.py": 403}])
def test_missing_weights_a_missing_config_and_any_other_refusal_still_fail(mirror, answers):
    with pytest.raises(PressError):
        mirror(answers)
