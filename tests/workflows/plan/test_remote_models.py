"""Planning from loopback servers, well and badly behaved."""

import os
import re
import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from atlas_cli.api import AtlasError, plan_model
from atlas_cli.workflows.plan import hub
from tests.support.command import atlas_json
from tests.support.models import SMALL, metadata_of, transformer, write_file, write_split

# About 1 MB of directory, which takes several ranges.
VOCABULARY = {"tokenizer.ggml.tokens": ["x" * 1000] * 1000}
TERABYTE = 10**12


class Handler(BaseHTTPRequestHandler):
    """Serves the folder's files under any path. The server's attributes make it misbehave."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        path = server.folder / unquote(urlsplit(self.path).path.rpartition("/")[2])
        if server.redirect:
            self.reply(302, {"Location": server.redirect + self.path, "Content-Length": 0})
        elif server.statuses or not path.exists():
            self.reply(server.statuses.pop(0) if server.statuses else 404, {"Content-Length": 0})
        else:
            with suppress(ConnectionError):
                self.send_file(path)

    def send_file(self, path):
        server, size = self.server, path.stat().st_size
        first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
        first, last = (first + server.shift, min(last, size - 1)) if server.ranges else (0, size - 1)
        left = last + 1 - first
        headers = {"Content-Length": left, "ETag": len(server.requests) if server.changes else 0}
        if server.ranges:
            headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        self.reply(206 if server.ranges else 200, headers)
        left = min(left, server.drop_after.pop(0)) if server.drop_after else left
        with path.open("rb") as file:
            file.seek(first)
            while chunk := file.read(min(left, 1 << 16)):
                self.wfile.write(chunk)
                server.sent += len(chunk)
                left -= len(chunk)

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server, and makes the first one the hub."""
    for name in [name for name in os.environ if re.match("HF_|.*_proxy$", name, re.IGNORECASE)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("NETRC", os.devnull)

    def start(**behaviour):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.url = f"http://127.0.0.1:{server.server_port}"
        usual = {
            "ranges": True,
            "shift": 0,
            "changes": False,
            "redirect": None,
            "statuses": [],
            "drop_after": [],
        }
        vars(server).update(usual | behaviour, folder=tmp_path, requests=[], sent=0)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        monkeypatch.setenv("HF_ENDPOINT", os.environ.get("HF_ENDPOINT", server.url))
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture
def local(tmp_path):
    """The plan of m.gguf, which is far too large to download."""
    path = write_file(tmp_path / "m.gguf", metadata_of("llama", SMALL) | VOCABULARY, transformer())
    os.truncate(path, TERABYTE)
    return plan_model(path)


def tokens_sent(server):
    return {headers["Authorization"] for _, headers in server.requests}


def test_the_command_fetches_little_more_than_the_directory(serve, local):
    server = serve()
    plan = atlas_json("plan", f"{server.url}/m.gguf")
    assert (plan["rungs"][0]["artifact_bytes"], plan["warnings"]) == (local.rungs[0].artifact_bytes, [])
    assert server.sent <= 1 << 20
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "behaviour",
    [
        {"ranges": False},
        {"drop_after": [50_000] * 100},
        {"ranges": False, "drop_after": [300_000, 100, 600_000]},
        {"statuses": [503]},
    ],
    ids=["ignores ranges", "always drops", "ignores ranges and drops", "busy once"],
)
def test_a_poor_server_gives_the_same_plan(serve, local, behaviour):
    server = serve(**behaviour)
    plan = plan_model(f"{server.url}/m.gguf")
    assert (plan.rungs, plan.warnings) == (local.rungs, ())
    assert server.sent < 64 << 20  # what the sockets' buffers take before the connection closes


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"drop_after": [0] * 9}, "the connection dropped, 3 times at byte 0"),
        ({"ranges": False, "drop_after": [50_000] * 9}, "the connection dropped, 3 times"),
        ({"statuses": [404]}, "404 Not Found"),
        ({"statuses": [429] * 9}, "429 Too Many Requests"),
        ({"shift": 5}, "another range"),
        ({"changes": True}, "changed while"),
    ],
)
def test_a_hopeless_server_gives_a_coded_error_without_secrets(serve, local, behaviour, cause):
    server = serve(**behaviour)
    with pytest.raises(AtlasError, match=cause) as refusal:
        plan_model(server.url.replace("//", "//me:secret@") + "/m.gguf?signature=secret")
    assert refusal.value.code == "A0207"
    assert "secret" not in refusal.value.message
    assert server.requests[0][0] == "/m.gguf?signature=secret"


def test_a_closed_port_and_a_redirect_loop(serve):
    server = serve()
    server.redirect = server.url
    with pytest.raises(AtlasError, match="redirects"):
        plan_model(f"{server.url}/m.gguf")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(AtlasError, match="Connection refused"):
            plan_model(f"http://127.0.0.1:{unheard.getsockname()[1]}/m.gguf")


def test_a_missing_certificate_bundle_is_named(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    with pytest.raises(AtlasError, match=r"certificate bundle.*absent\.pem"):
        plan_model(serve().url.replace("http", "https") + "/m.gguf")


def test_a_remote_file_that_ends_early(serve, local, tmp_path):
    os.truncate(tmp_path / "m.gguf", 200_000)
    with pytest.raises(AtlasError, match="ends at byte 200,000"):
        plan_model(f"{serve().url}/m.gguf")


def test_a_split_model_on_the_hub_from_any_part(serve, tmp_path):
    paths, server = write_split(tmp_path), serve()
    assert plan_model(f"hf://me/repo@refs/pr/2/Q4 K/{paths[1].name}").rungs == plan_model(paths[0]).rungs
    asked = sorted(path for path, _ in server.requests)
    assert asked == [f"/me/repo/resolve/refs%2Fpr%2F2/Q4%20K/{path.name}" for path in paths]
    assert tokens_sent(server) == {None}


def test_the_token_goes_only_to_the_hub(serve, local, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up\n")
    hub, storage = serve(), serve()
    hub.redirect = storage.url
    for location in ("hf://me/repo/m.gguf", f"{hub.url}/me/repo/blob/main/m.gguf", f"{storage.url}/m.gguf"):
        assert plan_model(location).rungs == local.rungs
    assert {path for path, _ in hub.requests} == {"/me/repo/resolve/main/m.gguf"}
    assert (tokens_sent(hub), tokens_sent(storage)) == ({"Bearer hf_made_up"}, {None})


def test_a_saved_token_is_used_and_a_refusal_mentions_it(serve, tmp_path):
    hub = serve(statuses=[401])
    (tmp_path / "token").write_text("hf_made_up\r\n")
    with pytest.raises(AtlasError, match="401") as refusal:
        plan_model("hf://me/repo/m.gguf")
    assert "HF_TOKEN" in refusal.value.hint
    assert tokens_sent(hub) == {"Bearer hf_made_up"}


def test_a_mangled_token_is_refused_unseen(serve, monkeypatch):
    hub = serve()
    monkeypatch.setenv("HF_TOKEN", "hf_made\nup")
    with pytest.raises(AtlasError, match=r"^HF_TOKEN holds characters that no token has$"):
        plan_model("hf://me/repo/m.gguf")
    assert hub.requests == []


@pytest.mark.parametrize("location", ["hf://me", "hf://me/repo@", "s3://bucket/m.gguf", "http://[/m.gguf"])
def test_a_wrong_address_is_a_usage_error(serve, location):
    serve()
    with pytest.raises(AtlasError) as refusal:
        plan_model(location)
    assert refusal.value.code == "A0001"


def test_a_user_with_no_home_has_no_token(monkeypatch):
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setenv("HF_TOKEN_PATH", "~no-such-user/token")
    assert hub.token() is None
