//! The finalizers that the collector itself adds or lifts.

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
