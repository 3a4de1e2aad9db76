"""Planning from loopback servers, well and badly behaved."""

import os
import socket
import time

import pytest

from atlas_cli.api import AtlasError, plan_model
from atlas_cli.workflows.plan import hub
from tests.support.command import atlas_json
from tests.support.models import SMALL, metadata_of, transformer, write_file, write_split

# About 1 MB of directory, which takes several ranges.
VOCABULARY = {"tokenizer.ggml.tokens": ["x" * 1000] * 1000}
TERABYTE = 10**12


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
        ({"statuses": [429], "error_headers": {"Retry-After": 3600}}, "429 Too Many Requests"),
        ({"statuses": [403], "error_headers": {"X-Error-Message": "It is gated."}}, "Forbidden: It is gated"),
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


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"RateLimit": '"resolvers";r=0;t=55'}, 110.4),
        ({"Retry-After": 7}, 14.4),
        ({}, 1.2),
    ],
)
def test_a_rate_limit_is_waited_out(serve, local, monkeypatch, headers, seconds):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    serve(statuses=[None, 429, 429], error_headers=headers)
    assert plan_model("hf://me/repo/m.gguf").rungs == local.rungs
    assert sum(slept) == pytest.approx(seconds)


def test_a_rate_limit_that_never_lifts_is_given_up_on(serve, local, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    hub = serve(statuses=[429] * 99)
    with pytest.raises(AtlasError, match="429"):
        plan_model("hf://me/repo/m.gguf")
    assert len(hub.requests) == 6


@pytest.mark.parametrize(("statuses", "asked"), [([], 1), ([None, None, 403], 2)], ids=["valid", "expires"])
def test_the_hub_is_asked_again_only_when_its_redirect_expires(serve, local, statuses, asked):
    hub, storage = serve(), serve(statuses=list(statuses))
    hub.redirect = storage.url
    assert plan_model("hf://me/repo/m.gguf").rungs == local.rungs
    assert (len(hub.requests), len(storage.requests)) == (asked, 3 + asked)


@pytest.mark.parametrize(
    ("location", "name"),
    [
        ("hf.co/me/repo:Q4_K_M", hub.HubName("me/repo", tag="Q4_K_M")),
        ("https://hf.co/me/repo/", hub.HubName("me/repo")),
        ("https://huggingface.co/me/repo/tree/dev/Q8_0", hub.HubName("me/repo", "dev", "Q8_0")),
        (
            "https://hf.co/me/repo/resolve/main/a%20b.gguf?download=true",
            hub.HubName("me/repo", path="a b.gguf"),
        ),
        ("HF://me/repo@v1.0:iq4_xs", hub.HubName("me/repo", "v1.0", tag="iq4_xs")),
        ("https://hf.co.example/me/repo", None),
    ],
)
def test_the_names_of_places_on_the_hub(location, name):
    assert hub.hub_name(location) == name


@pytest.mark.parametrize(
    ("variables", "sent"),
    [
        ({"HF_TOKEN": "hf_a", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "true"}, None),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "0"}, "Bearer hf_saved"),
        ({"HUGGING_FACE_HUB_TOKEN": "hf_old"}, "Bearer hf_old"),
    ],
)
def test_which_token_is_sent(serve, local, monkeypatch, tmp_path, variables, sent):
    hub = serve()
    (tmp_path / "token").write_text("hf_saved")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    plan_model("hf://me/repo")
    assert tokens_sent(hub) == {sent}


def test_offline_only_the_local_cache_answers(serve, local, monkeypatch, tmp_path):
    hub = serve()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    places = "hf://me/repo/m.gguf", "hf://me/repo", "hf://me/repo:m", f"{hub.url}/me/repo/blob/main/m.gguf"
    for place in (*places, f"{hub.url}/m.gguf"):
        with pytest.raises(AtlasError, match="HF_HUB_OFFLINE forbids"):
            plan_model(place)
    repo = tmp_path / "hub" / "models--me--repo"
    for folder in ("refs", "snapshots/c0ffee"):
        (repo / folder).mkdir(parents=True)
    (repo / "refs/main").write_text("c0ffee")
    (repo / "snapshots/c0ffee/m.gguf").symlink_to(tmp_path / "m.gguf")
    for place in places:
        assert plan_model(place, ladder="tt").rungs == local.rungs
    assert hub.requests == []
