from cluster import HOLD, consistently, eventually, pod_spec, ref

BLOCKS = {"controller": True, "blockOwnerDeletion": True}


def test_background_collects_the_whole_chain(k):
    child = k.config_map("child", ref(k.config_map("root"), **BLOCKS))
    k.config_map("grandchild", ref(child, **BLOCKS))
    k.delete("configmaps", "root")
    assert k.gone("configmaps", "root")
    eventually(lambda: k.gone("configmaps", "child", "grandchild"))


def test_an_owner_under_another_uid_is_dead(k):
    first = k.config_map("root")
    k.delete("configmaps", "root")
    k.config_map("root")
    k.config_map("child", ref(first, **BLOCKS))
    eventually(lambda: k.gone("configmaps", "child"))
    assert k.get("configmaps", "root")


def test_one_live_owner_keeps_the_child(k):
    k.config_map("child", ref(k.config_map("a"), controller=True), ref(k.config_map("b")))
    k.delete("configmaps", "a")
    eventually(lambda: [owner["name"] for owner in k.meta("configmaps", "child")["ownerReferences"]] == ["b"])
    k.delete("configmaps", "b")
    eventually(lambda: k.gone("configmaps", "child"))


def test_a_held_owner_keeps_its_children_in_background(k):
    k.config_map("child", ref(k.config_map("root", finalizers=[HOLD]), **BLOCKS))
    k.delete("configmaps", "root")
    consistently(lambda: k.get("configmaps", "child"))


def test_orphan_strips_the_reference(k):
    k.config_map("child", ref(k.config_map("root"), **BLOCKS))
    k.delete("configmaps", "root", propagationPolicy="Orphan")
    eventually(lambda: k.gone("configmaps", "root"))
    consistently(lambda: not k.meta("configmaps", "child").get("ownerReferences"))


def test_foreground_waits_for_a_blocking_grandchild(k):
    child = k.config_map("child", ref(k.config_map("root"), **BLOCKS))
    k.config_map("grandchild", ref(child, **BLOCKS), finalizers=[HOLD])
    consistently(lambda: k.get("configmaps", "grandchild"), 1)
    k.delete("configmaps", "root", propagationPolicy="Foreground")
    eventually(lambda: "deletionTimestamp" in k.meta("configmaps", "grandchild"))
    consistently(
        lambda: all(k.meta("configmaps", name)["finalizers"] == ["foregroundDeletion"] for name in ("root", "child"))
    )
    k.release("configmaps", "grandchild")
    eventually(lambda: k.gone("configmaps", "root", "child", "grandchild"))


def test_foreground_does_not_wait_for_a_non_blocking_child(k):
    k.config_map("child", ref(k.config_map("root")), finalizers=[HOLD])
    k.delete("configmaps", "root", propagationPolicy="Foreground")
    eventually(lambda: k.gone("configmaps", "root"))
    eventually(lambda: "deletionTimestamp" in k.meta("configmaps", "child"))


def test_foreground_breaks_an_ownership_cycle(k):
    b = k.config_map("b", ref(k.config_map("a"), **BLOCKS))
    k.patch("configmaps", "a", {"metadata": {"ownerReferences": [ref(b, **BLOCKS)]}})
    consistently(lambda: k.get("configmaps", "a"), 1)
    k.delete("configmaps", "a", propagationPolicy="Foreground")
    eventually(lambda: k.gone("configmaps", "a", "b"))


def test_a_collected_pod_keeps_its_own_grace(k):
    k.bound_pod("p", {"ownerReferences": [ref(k.config_map("root"), **BLOCKS)]}, terminationGracePeriodSeconds=200)
    k.delete("configmaps", "root", gracePeriodSeconds=5)
    assert eventually(lambda: k.meta("pods", "p").get("deletionGracePeriodSeconds")) == 200


def test_an_owner_of_an_unknown_kind_is_not_judged_dead(k):
    k.config_map("child", {"apiVersion": "no.example.com/v1", "kind": "Ghost", "name": "g", "uid": "1234"})
    consistently(lambda: k.get("configmaps", "child"), 3)


def test_two_controllers_are_invalid(k):
    owners = [ref(k.config_map(name), controller=True) for name in "ab"]
    assert k.try_create("configmaps", "child", {"ownerReferences": owners}).status_code == 422


def test_a_namespace_waits_for_its_content_and_says_why(k):
    k.config_map("held", finalizers=[HOLD])
    k.config_map("free")
    assert k.delete("namespaces", k.namespace).json()["status"]["phase"] == "Terminating"
    eventually(lambda: k.gone("configmaps", "free"))
    assert k.try_create("configmaps", "late").status_code == 403

    def messages():
        conditions = k.get("namespaces", k.namespace)["status"].get("conditions", [])
        return [
            c["message"] for c in conditions if (c["type"], c["status"]) == ("NamespaceFinalizersRemaining", "True")
        ]

    assert HOLD in eventually(messages)[0]
    k.release("configmaps", "held")
    eventually(lambda: k.gone("namespaces", k.namespace), 40)


def test_a_claim_outlives_its_deletion_while_a_pod_uses_it(k):
    k.create(
        "persistentvolumeclaims",
        "data",
        spec={"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    )
    k.create(
        "pods",
        "p",
        spec=pod_spec(nodeName="inert", volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]),
    )
    k.delete("persistentvolumeclaims", "data")
    consistently(lambda: k.meta("persistentvolumeclaims", "data")["finalizers"] == ["kubernetes.io/pvc-protection"])
    k.delete("pods", "p", gracePeriodSeconds=0)
    eventually(lambda: k.gone("persistentvolumeclaims", "data"))
