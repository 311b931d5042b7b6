import json
from pathlib import Path

from cluster import HOLD, eventually, pod_spec, workload_spec

BOOKSHOP = str(Path(__file__).parent / "manifests" / "bookshop.yaml")


def deployment(image):
    spec = workload_spec(2, terminationGracePeriodSeconds=1)
    spec["template"]["spec"]["containers"][0]["image"] = image
    return json.dumps({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})


def test_apply_a_real_application(k):
    assert "deployment.apps/storefront created" in k.kubectl("apply", "-f", BOOKSHOP)
    eventually(lambda: len(k.names("pods")) == 4, 30)


def test_apply_changes_an_object_and_then_leaves_it(k):
    k.kubectl("apply", "-f", "-", stdin=deployment("app:1"))
    assert "configured" in k.kubectl("apply", "-f", "-", stdin=deployment("app:2"))
    assert "unchanged" in k.kubectl("apply", "-f", "-", stdin=deployment("app:2"))


def test_imperative_create_sends_protobuf(k):
    k.kubectl("create", "namespace", f"{k.namespace}-b")
    k.kubectl("create", "configmap", "a", "--from-literal", "n=1")
    k.kubectl("create", "deployment", "web", "--image", "app:1", "--replicas", "3")
    assert (k.get("configmaps", "a")["data"], k.get("deployments", "web")["spec"]["replicas"]) == ({"n": "1"}, 3)


def test_get_shows_terminating(k):
    k.bound_pod("p")
    k.kubectl("delete", "po", "p", "--grace-period", "120", "--wait=false")
    header, row = (line.split() for line in k.kubectl("get", "po").splitlines())
    assert header == ["NAME", "READY", "STATUS", "RESTARTS", "AGE"] and row[:3] == ["p", "0/1", "Terminating"]
    assert "120s" in k.kubectl("describe", "pod", "p")


def test_force_delete(k):
    k.bound_pod("p")
    k.kubectl("delete", "pod", "p", "--force", "--grace-period", "0")
    assert k.gone("pods", "p")


def test_foreground_delete_returns_when_the_pods_are_gone(k):
    k.kubectl("apply", "-f", "-", stdin=deployment("app:1"))
    k.kubectl("scale", "deploy", "web", "--replicas", "3")
    eventually(lambda: len(k.names("pods")) == 3)
    k.kubectl("delete", "deploy", "web", "--cascade=foreground")
    assert k.names("pods") == [] and k.names("replicasets") == []


def test_patch_away_a_finalizer(k):
    k.config_map("a", finalizers=[HOLD])
    assert "timed out" in k.kubectl("delete", "cm", "a", "--timeout", "1s", ok=False)
    k.kubectl("patch", "cm", "a", "-p", '{"metadata":{"finalizers":null}}')
    assert k.gone("configmaps", "a")


def test_drain_cordons_and_evicts(k):
    node = k.namespace
    k.create("nodes", node)
    k.create("pods", "p", spec=pod_spec(nodeName=node, terminationGracePeriodSeconds=0))
    assert "drained" in k.kubectl("drain", node, "--force", "--ignore-daemonsets")
    assert k.get("nodes", node)["spec"]["unschedulable"] and k.gone("pods", "p")
    k.delete("nodes", node)
