"""The kubectl commands that change things."""

import json
from pathlib import Path

import pytest

from cluster import HOLD, eventually, ref, workload_spec

BOOKSHOP = str(Path(__file__).parent / "manifests" / "bookshop.yaml")


def config_map(**fields):
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, **fields})


@pytest.mark.ours
def test_an_application_applies_again_unchanged_and_deletes_cleanly(live):
    first = live.run("kubectl", "apply", "-f", BOOKSHOP)
    assert (
        first.returncode == 0 and "Warning: roles.rbac.authorization.k8s.io are stored but not enforced" in first.stderr
    )
    version = live.meta("configmaps", "overrides")["resourceVersion"]
    again = live.kubectl("apply", "-f", BOOKSHOP).splitlines()
    # kubectl leaves a null out of the create, and then sends it in every patch.
    assert [line for line in again if "unchanged" not in line] == ["configmap/overrides configured"]
    assert live.meta("configmaps", "overrides")["resourceVersion"] == version
    assert live.kubectl("diff", "-f", BOOKSHOP) == ""
    live.kubectl("rollout", "status", "sts/ledger")
    live.kubectl("delete", "-f", BOOKSHOP)
    eventually(lambda: live.kubectl("get", "all,endpointslices,controllerrevisions", "-o", "name") == "")


def test_a_manifest_that_begins_with_its_namespace_deletes_cleanly(k):
    namespace = json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": k.namespace}})
    manifest = f"{namespace}\n---\n{Path(BOOKSHOP).read_text()}"
    k.kubectl("apply", "-f", "-", stdin="---\n" + manifest)
    k.kubectl("delete", "-f", "-", "--wait=false", stdin="---\n" + manifest)
    eventually(lambda: k.gone("namespaces", k.namespace), 40)


def test_moving_to_server_side_apply_changes_no_template(k):
    k.kubectl("apply", "-f", BOOKSHOP)
    assert "failed" not in k.run("kubectl", "apply", "--server-side", "-f", BOOKSHOP).stderr
    assert k.meta("jobs", "import-catalog")["generation"] == 1
    (pod,) = eventually(lambda: k.names("pods", labelSelector="app=ledger"))
    k.kubectl("set", "image", f"pod/{pod}", "database=example.com/bookshop/ledger:17")
    assert len(k.names("replicasets")) == 1


def test_server_side_apply_is_idempotent(k):
    def versions():
        printed = k.kubectl("apply", "--server-side", "-f", BOOKSHOP, "-o", "json")
        metadata = [item["metadata"] for item in json.loads(printed)["items"]]
        return [it.get("generation") or it["resourceVersion"] for it in metadata]

    assert versions() == versions()


def test_server_side_apply_takes_over_from_client_side_and_reports_conflicts(k):
    k.kubectl("apply", "-f", "-", stdin=config_map(data={"n": "1", "old": "x"}))
    k.kubectl("apply", "--server-side", "-f", "-", stdin=config_map(data={"n": "2"}))
    assert k.get("configmaps", "a")["data"] == {"n": "2"}
    other = ["apply", "--server-side", "--field-manager=other", "-f", "-"]
    assert 'conflict with "kubectl": .data.n' in k.kubectl(*other, stdin=config_map(data={"n": "3"}), ok=False)
    k.kubectl(*other, "--force-conflicts", stdin=config_map(data={"n": "3"}))
    assert k.get("configmaps", "a")["data"] == {"n": "3"}


def test_apply_refuses_a_misspelled_field_also_in_a_list(k):
    assert 'unknown field "dta"' in k.kubectl("apply", "-f", "-", stdin=config_map(dta={}), ok=False)
    in_list = '{"apiVersion": "v1", "kind": "List", "items": [%s]}'
    assert 'unknown field "dta"' in k.kubectl("apply", "-f", "-", stdin=in_list % config_map(dta={}), ok=False)
    assert "created" in k.kubectl("apply", "-f", "-", stdin=in_list % config_map())


def test_diff_edit_replace_label_and_annotate(k):
    k.kubectl("apply", "-f", "-", stdin=config_map(data={"n": "one"}))
    assert '+  "n": two' in k.run("kubectl", "diff", "-f", "-", stdin=config_map(data={"n": "two"})).stdout
    k.kubectl("replace", "-f", "-", stdin=config_map(data={"n": "three"}))
    assert "edited" in k.run("kubectl", "edit", "cm", "a", KUBE_EDITOR="sed -i s/three/four/").stdout
    k.kubectl("label", "cm", "a", "tier=gold")
    k.kubectl("annotate", "cm", "a", "note=hi")
    stored = k.get("configmaps", "a")
    assert (stored["data"], stored["metadata"]["labels"]) == ({"n": "four"}, {"tier": "gold"})
    assert stored["metadata"]["annotations"]["note"] == "hi"


def test_imperative_commands_keep_every_field(k):
    k.kubectl("run", "p", "--image=app:1", "--env=A=1", "--port=80", "--restart=Never", "--", "sleep", "5")
    k.kubectl("create", "secret", "generic", "s", "--from-literal=key=välue")
    k.kubectl("create", "service", "nodeport", "web", "--tcp=80:http")
    k.kubectl("create", "deployment", "idle", "--image=app:1", "--replicas=0")
    k.kubectl("create", "job", "once", "--image=app:1")
    k.kubectl("create", "pdb", "web", "--selector=app=web", "--min-available=50%")
    k.kubectl("create", "quota", "small", "--hard=cpu=0.5")
    container = k.get("pods", "p")["spec"]["containers"][0]
    assert (container["args"], container["env"]) == (["sleep", "5"], [{"name": "A", "value": "1"}])
    assert k.get("secrets", "s")["data"] == {"key": "dsOkbHVl"}
    assert k.get("services", "web")["spec"]["ports"][0]["targetPort"] == "http"
    assert k.get("deployments", "idle")["spec"]["replicas"] == 0
    assert k.get("poddisruptionbudgets", "web")["spec"]["minAvailable"] == "50%"
    assert k.kubectl("get", "quota", "small", "-o", "jsonpath={.spec.hard.cpu}") == "500m"


@pytest.mark.ours
def test_a_rollout_restarts_finishes_and_is_undone(live):
    live.create("deployments", "web", spec=workload_spec(2, terminationGracePeriodSeconds=1))
    live.kubectl("wait", "deploy/web", "--for=condition=Available")
    live.kubectl("label", "deploy/web", "tier=gold")
    live.kubectl("scale", "deploy/web", "--current-replicas=2", "--replicas=1")
    live.kubectl("rollout", "status", "deploy/web")
    assert len(live.names("replicasets")) == 1

    first = live.names("pods")
    live.kubectl("rollout", "restart", "deploy/web")
    assert "successfully rolled out" in live.kubectl("rollout", "status", "deploy/web")
    live.kubectl("wait", "--for=delete", *(f"pod/{name}" for name in first))
    live.kubectl("rollout", "undo", "deploy/web")
    assert "annotations" not in live.get("deployments", "web")["spec"]["template"]["metadata"]


def test_delete_with_each_flag(k):
    k.config_map("child", ref(k.config_map("root")))
    k.config_map("held", finalizers=[HOLD], labels={"doomed": "y"})
    k.bound_pod("p", {"finalizers": [HOLD]})
    k.kubectl("delete", "cm", "root", "--dry-run=server")
    k.kubectl("delete", "cm", "root", "--cascade=orphan")
    assert "ownerReferences" not in k.meta("configmaps", "child")
    k.kubectl("delete", "cm", "-l", "doomed", "--wait=false")
    assert "deletionTimestamp" in k.meta("configmaps", "held")
    k.kubectl("delete", "pods", "--all", "--now", "--wait=false")
    assert k.meta("pods", "p")["deletionGracePeriodSeconds"] == 1
    k.kubectl("delete", "cm", "--field-selector", "metadata.name=child", "--interactive", stdin="y\n")
    assert k.kubectl("delete", "cm", "child", "--ignore-not-found") == ""


def test_cordon_taint_and_uncordon(k):
    k.create("nodes", k.namespace)
    k.kubectl("cordon", k.namespace)
    k.kubectl("taint", "node", k.namespace, "mine=y:NoSchedule")
    assert "SchedulingDisabled" in k.kubectl("get", "node", k.namespace)
    k.kubectl("uncordon", k.namespace)
    spec = k.get("nodes", k.namespace)["spec"]
    assert "unschedulable" not in spec and {"key": "mine", "value": "y", "effect": "NoSchedule"} in spec["taints"]
