"""Every request here goes to a server that the test starts on loopback."""

import hashlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tensornli.io import download

CONTENT = {"one.txt": b"x\ta\tb\n", "cut.txt": b"1\n2\n3\n"}


def sha(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def source(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    for name, content in CONTENT.items():
        (tmp_path / "site" / name).write_bytes(content)
    files = {name: {"source": name, "sha256": sha(content)} for name, content in CONTENT.items()}
    files["cut.txt"] |= {"lines": 2, "kept": sha(b"1\n2\n")}
    monkeypatch.setattr(download, "public_sets", lambda: {"toy": {"citation": "A toy set.", "files": files}})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "_PAUSES", (0, 0, 0))
    asked, faults = [], []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            fault = faults.pop(0) if faults else None
            if fault is None:
                super().do_GET()
            elif fault == "cut short":
                self.send_response(200)
                self.send_header("Content-Length", "6")
                self.end_headers()
                self.wfile.write(b"x\t")
            elif fault != "no answer":
                self.send_error(fault)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        mirror = f"http://127.0.0.1:{server.server_port}"
        command = ["download", "toy", f"--data_dir={tmp_path / 'data'}", f"--mirror={mirror}"]
        yield SimpleNamespace(
            command=command,
            asked=asked,
            faults=faults,
            mirror=mirror,
            server=server,
            folder=tmp_path / "data" / "toy",
        )
        server.shutdown()


def test_files_arrive_once_with_their_citation(cli, source):
    result = cli(*source.command)
    assert "A toy set." in result.out and "100%" in result.err
    assert {each.name: each.read_bytes() for each in source.folder.iterdir()} == CONTENT | {
        "cut.txt": b"1\n2\n"
    }
    assert cli(*source.command, "--json").json["files"] == [str(source.folder / name) for name in CONTENT]
    assert source.asked == ["/one.txt", "/cut.txt"]


@pytest.mark.parametrize(("served", "cause"), [(b"other", "wrong checksum"), (None, "answered 404")])
def test_a_bad_answer_leaves_nothing(cli, source, tmp_path, served, cause):
    (tmp_path / "site" / "cut.txt").unlink()
    if served:
        (tmp_path / "site" / "cut.txt").write_bytes(served)
    result = cli(*source.command, "--quiet")
    assert result.status == 2 and cause in result.err and "one.txt" not in result.err
    assert [each.name for each in source.folder.iterdir()] == ["one.txt"]
    assert source.asked == ["/one.txt", "/cut.txt"]  # Asking again would not help.


def test_a_failure_that_passes_is_tried_again(cli, source):
    source.faults += ["no answer", 503, "cut short", None, 500]
    assert cli(*source.command).status == 0
    assert source.asked == ["/one.txt"] * 4 + ["/cut.txt"] * 2
    assert (source.folder / "one.txt").read_bytes() == CONTENT["one.txt"]


@pytest.mark.parametrize(("fault", "cause"), [(502, "answered 502"), ("cut short", "drops the connection")])
def test_a_failure_that_lasts_is_given_up(cli, source, fault, cause):
    source.faults += [fault] * 10
    result = cli(*source.command, "--quiet")
    assert result.status == 2 and cause in result.err
    assert source.asked == ["/one.txt"] * 4 and not source.folder.parent.exists()


def test_overwrite_fetches_only_what_differs(cli, source):
    cli(*source.command)
    (source.folder / "one.txt").write_bytes(b"my own")
    download.download("toy", source.folder.parent, mirror=source.mirror, overwrite=True, progress=False)
    assert (source.folder / "one.txt").read_bytes() == CONTENT["one.txt"]
    assert source.asked == ["/one.txt", "/cut.txt", "/one.txt"]


def test_jobs_that_start_together_fetch_each_file_once(source):
    fetch = partial(download.download, data_dir=source.folder.parent, mirror=source.mirror, progress=False)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fetch, ["toy"] * 3))
    assert sorted(source.asked) == ["/cut.txt", "/one.txt"]


def test_every_file_is_pinned_by_a_full_commit():
    for each in download.public_sets().values():
        for entry in each["files"].values():
            assert re.fullmatch("[0-9a-f]{40}", entry["source"].split("/")[2]), entry


def test_offline_it_says_what_to_put_where_and_then_checks_it(cli, refused, source):
    source.server.shutdown()
    source.server.server_close()
    result = cli(*source.command)
    assert result.status == 2 and f"/cut.txt\n    as {source.folder / 'cut.txt'}" in result.err
    source.folder.mkdir(parents=True)
    for name, content in CONTENT.items():
        (source.folder / name).write_bytes(content)
    assert cli(*source.command).status == 0 and (source.folder / "cut.txt").read_bytes() == b"1\n2\n"
    (source.folder / "one.txt").write_bytes(b"my own")
    assert "is not the published file" in refused(*source.command)
    assert (source.folder / "one.txt").read_bytes() == b"my own"


def test_the_checksums_are_those_of_the_public_files(public_data):
    for name, each in download.public_sets().items():
        for file, entry in each["files"].items():
            if (path := public_data / name / file).exists():
                assert sha(path.read_bytes()) == entry.get("kept", entry["sha256"]), path
