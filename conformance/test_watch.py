import json

import pytest
import websocket

from cluster import HOLD, brief, eventually

MINE = {"mine": "y"}


@pytest.fixture
def outdated(k):
    """A version that has left gracewatch's history of 1,000. Kubernetes needs a restart to forget it."""
    k.config_map("churn")
    for n in range(1100):
        k.patch("configmaps", "churn", {"data": {"n": str(n)}})
    return "1"


def test_a_watch_starts_after_the_given_version(k):
    version = k.config_map("a", labels=MINE)["metadata"]["resourceVersion"]
    k.config_map("b", labels=MINE)
    assert brief(k.watch("configmaps", resourceVersion=version, labelSelector="mine")) == [("ADDED", "b")]


@pytest.mark.parametrize("start", [{}, {"resourceVersion": "0"}])
def test_a_watch_without_a_version_starts_with_current_state(k, start):
    k.config_map("a", labels=MINE)
    assert brief(k.watch("configmaps", labelSelector="mine", **start)) == [("ADDED", "a")]


def test_every_change_arrives_once_and_in_order(k):
    version = k.version("configmaps")
    k.create("configmaps", "a", {"labels": MINE}, data={"n": "0"})
    for n in range(1, 50):
        k.patch("configmaps", "a", {"data": {"n": str(n)}})
    events = k.watch("configmaps", resourceVersion=version, labelSelector="mine")
    assert [event["object"]["data"]["n"] for event in events] == [str(n) for n in range(50)]


def test_a_watch_resumes_from_a_deleted_event(k):
    version = k.config_map("a", labels=MINE)["metadata"]["resourceVersion"]
    k.delete("configmaps", "a")
    (deleted,) = k.watch("configmaps", resourceVersion=version, labelSelector="mine")
    assert (
        k.watch("configmaps", resourceVersion=deleted["object"]["metadata"]["resourceVersion"], labelSelector="mine")
        == []
    )


def test_entering_and_leaving_a_selector(k):
    version = k.config_map("a")["metadata"]["resourceVersion"]
    k.patch("configmaps", "a", {"metadata": {"labels": MINE}})
    k.patch("configmaps", "a", {"metadata": {"labels": None}})
    assert brief(k.watch("configmaps", resourceVersion=version, labelSelector="mine")) == [
        ("ADDED", "a"),
        ("DELETED", "a"),
    ]


def test_a_deferred_deletion_is_modified_then_deleted(k):
    version = k.config_map("a", labels=MINE, finalizers=[HOLD])["metadata"]["resourceVersion"]
    k.delete("configmaps", "a")
    k.release("configmaps", "a")
    assert brief(k.watch("configmaps", resourceVersion=version, labelSelector="mine")) == [
        ("MODIFIED", "a"),
        ("DELETED", "a"),
    ]


@pytest.mark.ours
def test_an_expired_version_is_an_event_in_a_200_reply(k, outdated):
    (event,) = k.watch("configmaps", resourceVersion=outdated)
    status = event["object"]
    assert (event["type"], status["kind"], status["code"], status["reason"]) == ("ERROR", "Status", 410, "Expired")


@pytest.mark.ours
def test_an_expired_version_is_a_websocket_frame(k, outdated):
    socket = k.socket("configmaps", resourceVersion=outdated)
    event = json.loads(socket.recv())
    assert (event["type"], event["object"]["code"], event["object"]["reason"]) == ("ERROR", 410, "Expired")
    assert socket.recv_data(control_frame=True)[0] == websocket.ABNF.OPCODE_CLOSE


def test_a_websocket_carries_one_event_per_text_frame(k):
    socket = k.socket("configmaps", resourceVersion=k.version("configmaps"), labelSelector="mine")
    k.config_map("a", labels=MINE)
    k.delete("configmaps", "a")
    frames = [socket.recv(), socket.recv()]
    assert all(isinstance(frame, str) for frame in frames)
    assert brief(map(json.loads, frames)) == [("ADDED", "a"), ("DELETED", "a")]


@pytest.mark.ours
@pytest.mark.parametrize(
    "query", [{"resourceVersion": "abc"}, {"labelSelector": "a in ("}, {"fieldSelector": "no.such=1"}]
)
def test_a_browser_can_read_why_its_watch_was_refused(k, query):
    event = json.loads(k.socket("configmaps", **query).recv())
    assert event["type"] == "ERROR" and event["object"]["code"] in (400, 422) and event["object"]["message"]


@pytest.mark.ours
def test_initial_events_end_with_a_bookmark(k):
    """Kubernetes does this too, but only on a newer etcd than scripts/real-cluster has."""
    k.config_map("a", labels=MINE)
    streaming = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan", "allowWatchBookmarks": "true"}
    events = eventually(lambda: k.watch("configmaps", labelSelector="mine", **streaming))
    assert [event["type"] for event in events[:2]] == ["ADDED", "BOOKMARK"]
    assert events[1]["object"]["metadata"]["annotations"] == {"k8s.io/initial-events-end": "true"}
