"""The kubectl commands that only look."""

import json
import subprocess

import pytest

from cluster import Cluster, eventually, workload_spec


def rows(table):
    return [line.split() for line in table.splitlines() if line]


def test_get_all_spans_kinds(k):
    k.create("deployments", "web", spec=workload_spec(0))
    k.create("services", "web", spec={"ports": [{"port": 80}]})
    listed = {row[0]: row[1:] for row in rows(k.kubectl("get", "all"))}
    assert listed["deployment.apps/web"][:3] == ["0/0", "0", "0"]
    assert listed["service/web"][0] == "ClusterIP" and listed["service/web"][3] == "80/TCP"


def test_get_pages_sorts_and_selects_by_field(k):
    for name, ip in [("a", "10.1.0.9"), ("b", "10.1.0.1")]:
        k.ready_pod(name, ip=ip)
    k.bound_pod("pending")
    flags = ["--chunk-size=1", "--sort-by=.status.podIP", "--field-selector=status.phase=Running", "-o", "wide"]
    assert [(row[0], row[5]) for row in rows(k.kubectl("get", "po", *flags))[1:]] == [
        ("b", "10.1.0.1"),
        ("a", "10.1.0.9"),
    ]


def test_get_watch_prints_each_change(k):
    k.config_map("a")
    command = ["kubectl", "-n", k.namespace, "get", "cm", "a", "-w", "--output-watch-events", "--request-timeout=60s"]
    with subprocess.Popen(command, env=k.environment(), stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert [watch.stdout.readline().split()[:2] for _ in range(2)] == [["EVENT", "NAME"], ["ADDED", "a"]]
            k.patch("configmaps", "a", {"data": {"n": "1"}})
            k.delete("configmaps", "a")
            assert [watch.stdout.readline().split()[:3] for _ in range(2)] == [
                ["MODIFIED", "a", "1"],
                ["DELETED", "a", "1"],
            ]
        finally:
            watch.kill()


def test_a_definition_gives_its_own_columns(k):
    ready = {"name": "Ready", "type": "string", "jsonPath": '.spec.checks[?(@.type=="Ready")].status'}
    size = {"name": "Size", "type": "integer", "jsonPath": ".spec.size", "priority": 1}
    widgets = k.define("widgets", "Widget", None, {"additionalPrinterColumns": [ready, size]})
    k.create("widgets", "w", spec={"size": 7, "checks": [{"type": "Ready", "status": "True"}]})
    assert rows(k.kubectl("get", widgets)) == [["NAME", "READY"], ["w", "True"]]
    assert rows(k.kubectl("get", widgets, "-o", "wide"))[1] == ["w", "True", "7"]


def test_events_and_describe_find_an_object_s_events(k):
    about = {"kind": "ConfigMap", "apiVersion": "v1", "name": "a", "namespace": k.namespace}
    about["uid"] = k.config_map("a")["metadata"]["uid"]
    k.create("events", "mine", involvedObject=about, type="Warning", reason="Dusty", message="needs a wipe")
    k.create("events", "other", involvedObject={**about, "name": "b", "uid": "1"}, type="Normal", reason="Other")
    for printed in k.kubectl("events", "--for", "cm/a"), k.kubectl("describe", "cm", "a"):
        assert "needs a wipe" in printed and "Other" not in printed


@pytest.mark.ours
def test_every_kind_of_the_demo_can_be_listed_and_described(demo_kubeconfig):
    shop = Cluster(demo_kubeconfig, "shop")
    eventually(lambda: shop.names("pods"))
    kinds = ",".join(shop.kubectl("api-resources", "--verbs=list", "-o", "name").split())
    assert "deployment.apps/web" in shop.kubectl("get", kinds, "-o", "wide")
    assert "StrategyType:" in shop.kubectl("describe", "deploy,sts,ds,job,svc,pvc,pdb,ing,no,ns,crd,secret")


def test_explain_version_and_access(k):
    assert "Optional duration in seconds" in k.kubectl("explain", "pod.spec.terminationGracePeriodSeconds")
    assert json.loads(k.kubectl("version", "-o", "json"))["serverVersion"]["minor"] == "34"
    assert k.kubectl("auth", "can-i", "delete", "pods") == "yes\n"
    assert "*.*" in k.kubectl("auth", "can-i", "--list")
    assert "system:masters" in k.kubectl("auth", "whoami")


@pytest.mark.ours
@pytest.mark.parametrize("command", [["logs", "p"], ["exec", "p", "--", "true"], ["port-forward", "p", ":80"]])
def test_what_needs_a_container_says_so(k, command):
    k.ready_pod("p")
    assert "gracewatch runs no containers" in k.kubectl(*command, ok=False)
