from cluster import consistently, eventually, workload_spec

WEB = {"labels": {"app": "web"}}


def live_pods(k, count):
    def names():
        live = [
            pod["metadata"]["name"] for pod in k.list("pods")["items"] if "deletionTimestamp" not in pod["metadata"]
        ]
        return live if len(live) == count else None

    return eventually(names)


def budget(k, allowed, **spec):
    k.create("poddisruptionbudgets", "web", spec={"selector": {"matchLabels": {"app": "web"}}, **spec})

    def settled():
        status = k.get("poddisruptionbudgets", "web").get("status", {})
        return status.get("currentHealthy") and status["disruptionsAllowed"] == allowed

    eventually(settled)


def test_a_deployment_owns_a_replica_set_that_owns_pods(k):
    k.create("deployments", "web", spec=workload_spec(2))
    (owner,) = k.meta("pods", live_pods(k, 2)[0])["ownerReferences"]
    assert (owner["kind"], owner["controller"], owner["blockOwnerDeletion"]) == ("ReplicaSet", True, True)
    assert k.meta("replicasets", owner["name"])["ownerReferences"][0]["name"] == "web"


def test_a_terminating_pod_is_replaced_at_once(k):
    k.create("replicasets", "web", spec=workload_spec(1, nodeName="inert"))
    (first,) = live_pods(k, 1)
    k.delete("pods", first, gracePeriodSeconds=300)
    assert live_pods(k, 1) != [first] and k.get("pods", first)


def test_orphaned_pods_are_adopted_by_the_next_replica_set(k):
    k.create("replicasets", "old", spec=workload_spec(1))
    (pod,) = live_pods(k, 1)
    k.delete("replicasets", "old", propagationPolicy="Orphan")
    eventually(lambda: k.gone("replicasets", "old"))
    k.create("replicasets", "new", spec=workload_spec(1))
    eventually(lambda: [owner["name"] for owner in k.meta("pods", pod).get("ownerReferences", [])] == ["new"])
    assert k.names("pods") == [pod]


def test_a_stateful_set_leaves_its_claims_behind(k):
    claim = {
        "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    k.create(
        "statefulsets",
        "db",
        spec={**workload_spec(1, terminationGracePeriodSeconds=1), "volumeClaimTemplates": [claim]},
    )
    assert live_pods(k, 1) == ["db-0"]
    k.delete("statefulsets", "db")
    eventually(lambda: k.gone("pods", "db-0"))
    consistently(lambda: "deletionTimestamp" not in k.meta("persistentvolumeclaims", "data-db-0"))


def test_a_terminating_endpoint_still_serves(k):
    k.create("services", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
    k.ready_pod("p", WEB)

    def conditions():
        return [
            endpoint["conditions"]
            for part in k.list("endpointslices")["items"]
            for endpoint in part.get("endpoints") or []
        ]

    eventually(lambda: conditions() == [{"ready": True, "serving": True, "terminating": False}])
    k.delete("pods", "p", gracePeriodSeconds=300)
    eventually(lambda: conditions() == [{"ready": False, "serving": True, "terminating": True}])


def test_a_budget_admits_one_eviction_and_refuses_the_next(k):
    k.ready_pod("a", WEB)
    k.ready_pod("b", WEB, ip="10.1.0.2")
    budget(k, 1, minAvailable=1)
    assert k.evict("a", gracePeriodSeconds=200).status_code == 201
    assert k.meta("pods", "a")["deletionGracePeriodSeconds"] == 200
    refusal = k.evict("b")
    assert (refusal.status_code, refusal.json()["details"]["causes"][0]["reason"]) == (429, "DisruptionBudget")


def test_a_plain_delete_ignores_the_budget(k):
    k.ready_pod("a", WEB)
    budget(k, 0, minAvailable=1)
    assert "deletionTimestamp" in k.delete("pods", "a").json()["metadata"]
