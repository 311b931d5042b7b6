//! The built-in kinds that have no rules of their own here.

use k8s_openapi::api::{
    admissionregistration::v1 as admission, apps::v1 as apps, autoscaling::v2 as autoscaling,
    batch::v1 as batch, certificates::v1 as certificates, coordination::v1 as coordination,
    core::v1 as core, discovery::v1 as discovery, flowcontrol::v1 as flowcontrol,
    networking::v1 as networking, node::v1 as node, policy::v1 as policy, rbac::v1 as rbac,
    resource::v1 as resource, scheduling::v1 as scheduling, storage::v1 as storage,
};
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration::v1::APIService;

use super::Kind;
use super::NameRule::{Label, PathSegment};

pub(super) fn kinds() -> Vec<Kind> {
    vec![
        Kind::of::<APIService>().status().names(PathSegment),
        Kind::of::<admission::MutatingWebhookConfiguration>().generation(),
        Kind::of::<admission::ValidatingAdmissionPolicy>().status().generation(),
        Kind::of::<admission::ValidatingAdmissionPolicyBinding>().generation(),
        Kind::of::<admission::ValidatingWebhookConfiguration>().generation(),
        Kind::of::<apps::ControllerRevision>(),
        Kind::of::<apps::DaemonSet>().short("ds").in_all().status().generation(),
        Kind::of::<apps::Deployment>().short("deploy").in_all().status().generation(),
        Kind::of::<apps::ReplicaSet>().short("rs").in_all().status().generation(),
        Kind::of::<apps::StatefulSet>().short("sts").in_all().status().generation(),
        Kind::of::<autoscaling::HorizontalPodAutoscaler>().short("hpa").in_all().status(),
        Kind::of::<batch::CronJob>().short("cj").in_all().status().generation(),
        Kind::of::<batch::Job>().in_all().status().generation(),
        Kind::of::<certificates::CertificateSigningRequest>()
            .short("csr")
            .status()
            .names(PathSegment),
        Kind::of::<coordination::Lease>(),
        Kind::of::<core::ConfigMap>().short("cm"),
        Kind::of::<core::Endpoints>().short("ep"),
        Kind::of::<core::Event>().short("ev").names(PathSegment),
        Kind::of::<core::LimitRange>().short("limits"),
        Kind::of::<core::Node>().short("no").status(),
        Kind::of::<core::PodTemplate>().generation(),
        Kind::of::<core::ReplicationController>().short("rc").in_all().status().generation(),
        Kind::of::<core::ResourceQuota>().short("quota").status(),
        Kind::of::<core::Service>().short("svc").in_all().status().names(Label),
        Kind::of::<core::ServiceAccount>().short("sa"),
        Kind::of::<discovery::EndpointSlice>().generation(),
        Kind::of::<flowcontrol::FlowSchema>().status().generation(),
        Kind::of::<flowcontrol::PriorityLevelConfiguration>().status().generation(),
        Kind::of::<networking::IPAddress>().short("ip").names(PathSegment),
        Kind::of::<networking::Ingress>().short("ing").status().generation(),
        Kind::of::<networking::IngressClass>().generation(),
        Kind::of::<networking::NetworkPolicy>().short("netpol").generation(),
        Kind::of::<networking::ServiceCIDR>().status(),
        Kind::of::<node::RuntimeClass>(),
        Kind::of::<policy::PodDisruptionBudget>().short("pdb").status().generation(),
        Kind::of::<rbac::ClusterRole>().names(PathSegment),
        Kind::of::<rbac::ClusterRoleBinding>().names(PathSegment),
        Kind::of::<rbac::Role>().names(PathSegment),
        Kind::of::<rbac::RoleBinding>().names(PathSegment),
        Kind::of::<resource::DeviceClass>().generation(),
        Kind::of::<resource::ResourceClaim>().status(),
        Kind::of::<resource::ResourceClaimTemplate>(),
        Kind::of::<resource::ResourceSlice>().generation(),
        Kind::of::<scheduling::PriorityClass>().short("pc").generation(),
        Kind::of::<storage::CSIDriver>().names(PathSegment),
        Kind::of::<storage::CSINode>(),
        Kind::of::<storage::CSIStorageCapacity>(),
        Kind::of::<storage::StorageClass>().short("sc"),
        Kind::of::<storage::VolumeAttachment>().status(),
        Kind::of::<storage::VolumeAttributesClass>().short("vac"),
    ]
}
