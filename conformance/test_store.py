import re

import pytest

from cluster import eventually, workload_spec


def test_create_stamps_identity(k):
    meta = k.config_map("a")["metadata"]
    assert meta["uid"] and meta["resourceVersion"] and meta["namespace"] == k.namespace
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", meta["creationTimestamp"])


def test_a_taken_name_is_already_exists(k):
    k.config_map("a")
    reply = k.try_create("configmaps", "a")
    assert (reply.status_code, reply.json()["reason"]) == (409, "AlreadyExists")


def test_a_missing_object_is_a_status(k):
    status = k.call("GET", "configmaps", "nope").json()
    assert (status["kind"], status["code"], status["reason"]) == ("Status", 404, "NotFound")
    assert status["message"] == 'configmaps "nope" not found'


def test_a_recreated_name_has_a_new_uid(k):
    first = k.config_map("a")
    k.delete("configmaps", "a")
    assert k.config_map("a")["metadata"]["uid"] != first["metadata"]["uid"]


@pytest.mark.parametrize("prefix", ["job-", "x" * 70])
def test_generate_name_adds_five_characters(k, prefix):
    name = k.create("configmaps", meta={"generateName": prefix})["metadata"]["name"]
    assert re.fullmatch(prefix[:58] + "[a-z0-9]{5}", name)


@pytest.mark.parametrize("name", ["Upper", "a_b", "x" * 254, None])
def test_a_bad_name_is_invalid(k, name):
    reply = k.try_create("configmaps", name)
    assert (reply.status_code, reply.json()["reason"]) == (422, "Invalid")


def test_malformed_json_is_a_bad_request(k):
    reply = k.call("POST", "configmaps", data='{"metadata":', headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["kind"]) == (400, "Status")


def test_a_wrong_token_is_refused(k):
    assert k.call("GET", "configmaps", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_stale_update_conflicts(k):
    old = k.config_map("a")
    assert k.call("PUT", "configmaps", "a", json={**old, "data": {"n": "1"}}).ok
    reply = k.call("PUT", "configmaps", "a", json={**old, "data": {"n": "2"}})
    assert (reply.status_code, reply.json()["reason"]) == (409, "Conflict")


def test_an_update_that_changes_nothing_keeps_the_version(k):
    old = k.config_map("a")
    new = k.call("PUT", "configmaps", "a", json=old).json()
    assert new["metadata"]["resourceVersion"] == old["metadata"]["resourceVersion"]


def test_dry_run_creates_nothing(k):
    assert k.try_create("configmaps", "a", params={"dryRun": "All"}).status_code == 201
    assert k.gone("configmaps", "a")


def test_json_patch_test_guards_the_write(k):
    k.create("configmaps", "a", data={"n": "1"})
    patch = [{"op": "test", "path": "/data/n", "value": "0"}, {"op": "remove", "path": "/data"}]
    assert k.patch("configmaps", "a", patch, "json").status_code == 422
    assert k.get("configmaps", "a")["data"] == {"n": "1"}


def test_strategic_merge_joins_containers_by_name(k):
    k.create("deployments", "web", spec=workload_spec(0))
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "p"}]}}}}
    containers = k.patch("deployments", "web", patch, "strategic-merge").json()["spec"]["template"]["spec"][
        "containers"
    ]
    assert {container["name"] for container in containers} == {"app", "proxy"}


@pytest.mark.parametrize(
    ("selector", "expected"),
    [("t=a", ["a"]), ("t,t!=a", ["b"]), ("t in (a,b)", ["a", "b"]), ("t notin (a)", ["b", "c"]), ("!t", ["c"])],
)
def test_label_selectors(k, selector, expected):
    k.config_map("a", labels={"t": "a", "mine": "y"})
    k.config_map("b", labels={"t": "b", "mine": "y"})
    k.config_map("c", labels={"mine": "y"})
    assert k.names("configmaps", labelSelector=f"mine,{selector}") == expected


def test_pages_come_from_one_snapshot(k):
    for name in "abcd":
        k.config_map(name, labels={"mine": "y"})
    first = k.list("configmaps", limit=2, labelSelector="mine")
    k.delete("configmaps", "c")
    assert k.names("configmaps", labelSelector="mine", **{"continue": first["metadata"]["continue"]}) == ["c", "d"]


def test_custom_kinds_split_spec_from_status(k):
    k.define("widgets", "Widget")
    assert k.create("widgets", "w", spec={"n": 1})["metadata"]["generation"] == 1
    widget = k.patch("widgets", "w/status", {"spec": {"n": 9}, "status": {"ok": True}}).json()
    assert (widget["spec"], widget["status"], widget["metadata"]["generation"]) == ({"n": 1}, {"ok": True}, 1)
    assert k.patch("widgets", "w", {"spec": {"n": 2}}).json()["metadata"]["generation"] == 2


def test_deleting_a_definition_deletes_its_objects(k):
    definition = k.define("widgets", "Widget")
    k.create("widgets", "w")
    k.delete("customresourcedefinitions", definition)
    eventually(lambda: k.gone("customresourcedefinitions", definition))
    k.define("widgets", "Widget")
    assert k.names("widgets") == []
