//! Whose finalizer is whose.

/// Holds an owner until its blocking dependents are gone.
pub const FOREGROUND: &str = "foregroundDeletion";
/// Holds an owner until no dependent refers to it.
pub const ORPHAN: &str = "orphan";
/// In a Namespace's `spec.finalizers`: holds it until it is empty.
pub const NAMESPACE_CONTENT: &str = "kubernetes";
/// Holds a definition until its objects are gone.
pub const DEFINITION_CONTENT: &str = "customresourcecleanup.apiextensions.k8s.io";
/// Holds a claim while a scheduled pod mounts it.
pub const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
/// Holds a volume while a claim is bound to it.
pub const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";
/// Holds a declared bucket until its blobs are purged.
pub const PURGE: &str = "gracewatch.io/purge";

/// Whether the collector lifts this finalizer by itself, once its condition is met.
pub fn is_collected(finalizer: &str) -> bool {
    matches!(
        finalizer,
        FOREGROUND | ORPHAN | DEFINITION_CONTENT | CLAIM_PROTECTION | VOLUME_PROTECTION | PURGE
    )
}

/// Whether one of Kubernetes's other controllers lifts this finalizer, once the object has stopped.
pub fn is_native(finalizer: &str) -> bool {
    matches!(
        finalizer,
        "batch.kubernetes.io/job-tracking"
            | "external-provisioner.volume.kubernetes.io/finalizer"
            | "kubernetes.io/pv-controller"
            | "kubernetes.io/vac-protection"
            | "networking.k8s.io/service-cidr-finalizer"
            | "resource.kubernetes.io/delete-protection"
            | "service.kubernetes.io/load-balancer-cleanup"
    )
}

/// Whether someone other than Kubernetes must lift this finalizer.
pub fn is_third_party(finalizer: &str) -> bool {
    finalizer != NAMESPACE_CONTENT && !is_collected(finalizer) && !is_native(finalizer)
}
