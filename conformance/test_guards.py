"""Who is let in, the limits, and how the server ends."""

import base64
import http.client
import json
import ssl
import stat

import pytest
import websocket

import servers
from cluster import RESOURCES, Cluster, brief

pytestmark = pytest.mark.ours
JSON = {"Content-Type": "application/json"}


def refusal(socket):
    event = json.loads(socket.recv())
    assert event["type"] == "ERROR" and socket.recv_data(control_frame=True)[0] == websocket.ABNF.OPCODE_CLOSE
    return event["object"]


@pytest.mark.parametrize("authorization", [None, "Bearer ", "Bearer wrong"])
def test_no_route_answers_without_the_token(k, authorization):
    paths = ["/", "/version", "/api", "/apis", "/api/v1", "/openapi/v2", "/openapi/v3", "/metrics", "/no/such"]
    for path in [*paths, k.path("secrets"), k.path("secrets") + "?watch=1", "/healthz/../api/v1/secrets"]:
        for method in "GET", "POST", "PUT", "PATCH", "DELETE":
            assert k.raw(method, path, headers={"Authorization": authorization}).status_code == 401, (method, path)
    assert k.raw("GET", "/readyz", headers={"Authorization": authorization}).text == "ok"


def test_a_foreign_origin_or_host_is_refused(k):
    for headers in {"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}:
        assert k.call("GET", "secrets", headers=headers).status_code == 403
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        k.socket("secrets", {"origin": "https://example.com"})


def test_every_other_websocket_refusal_is_a_frame(k, monkeypatch):
    monkeypatch.setitem(RESOURCES, "ghosts", ("example.com/v1", "Ghost"))
    assert refusal(k.socket("secrets", {"header": []}))["code"] == 401
    assert refusal(k.socket("ghosts"))["code"] == 404


def test_a_browser_sends_its_token_as_a_subprotocol(k):
    k.config_map("a")
    token = base64.urlsafe_b64encode(k.token.encode()).decode().rstrip("=")
    offered = [f"base64url.bearer.authorization.k8s.io.{token}", "base64.binary.k8s.io"]
    socket = k.socket("configmaps", {"header": [], "subprotocols": offered}, fieldSelector="metadata.name=a")
    assert socket.getsubprotocol() == offered[1] and brief([json.loads(socket.recv())]) == [("ADDED", "a")]


def test_the_certificate_passes_strict_checks(k):
    context = ssl.create_default_context(cafile=k.ca)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    connection = http.client.HTTPSConnection(k.server.removeprefix("https://"), context=context, timeout=20)
    connection.request("GET", "/livez")
    assert connection.getresponse().status == 200


@pytest.mark.parametrize(
    ("body", "code", "limit"),
    [
        pytest.param(b" " * (8 << 20), 413, "3145728 bytes", id="size"),
        pytest.param(iter([b" " * (1 << 20)] * 8), 413, "3145728 bytes", id="chunked"),
        pytest.param(b"[" * 100_000, 400, "100 levels", id="nesting"),
    ],
)
def test_a_body_past_a_limit_is_told_the_limit(k, body, code, limit):
    reply = k.call("POST", "configmaps", data=body, headers=JSON)
    assert reply.status_code == code and f"limit of {limit}" in reply.json()["message"]


def test_a_selector_a_patch_and_a_frame_have_limits(k):
    assert "limit of 32768 bytes" in k.call("GET", "pods", params={"labelSelector": "a" * 40_000}).json()["message"]
    k.create("configmaps", "a", data={"n": "x" * 1000})
    doubling = [{"op": "copy", "from": "/data", "path": f"/data/{n}"} for n in range(60)]
    assert "limit of 3145728 bytes" in k.patch("configmaps", "a", doubling, "json").json()["message"]
    socket = k.socket("pods")
    socket.send("x" * 5000)
    assert "limit of 4096 bytes" in refusal(socket)["message"]


def test_requests_are_counted(k):
    assert 'gracewatch_requests_total{listener="api",method="POST",code="201"}' in k.raw("GET", "/metrics").text


def test_a_stop_tells_every_watcher_and_a_restart_keeps_the_credentials(tmp_path):
    kubeconfig = tmp_path / "kubeconfig"
    with servers.serve(kubeconfig, "--data", tmp_path / "data") as server:
        k = Cluster.in_new_namespace(kubeconfig)
        authority = k.ca.read_bytes()
        socket, stream = k.socket("pods"), k.call("GET", "pods", params={"watch": 1}, stream=True)
        assert server.stop() == 0
        assert refusal(socket)["code"] == 503
        assert [json.loads(line)["object"]["code"] for line in stream.iter_lines()] == [503]
    assert stat.S_IMODE(kubeconfig.stat().st_mode) == 0o600
    with servers.serve(kubeconfig, "--data", tmp_path / "data"):
        again = Cluster(kubeconfig, k.namespace)
        assert (again.token, again.ca.read_bytes()) == (k.token, authority) and again.get("namespaces", k.namespace)
