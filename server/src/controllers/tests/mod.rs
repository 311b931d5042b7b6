//! The controllers against a real store, on paused time.

mod dumps;
mod runtime;
mod shutdown;
mod workloads;

use std::sync::Arc;
use std::time::Duration;

use gracewatch_model::json::Lenient;
use gracewatch_model::{Detail, GroupKind, ObjectKey, Status, Summary, View, kinds};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Controllers, evict};
use crate::store::testing::{self, START};
use crate::store::{DeleteOptions, Store};

pub(crate) struct Cluster {
    pub(crate) store: Store,
    controllers: Controllers,
}

pub(crate) async fn wait(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

pub(crate) fn key(kind: &GroupKind, name: &str) -> ObjectKey {
    ObjectKey::new(kind, if *kind == kinds::NODE { "" } else { "default" }, name)
}

fn object(kind: &GroupKind, name: &str, spec: Value) -> Value {
    let api_version = gracewatch_model::identity::join_api_version(&kind.group, "v1");
    json!({"apiVersion": api_version, "kind": kind.kind, "metadata": {"name": name, "namespace": "default"}, "spec": spec})
}

/// The spec of a workload whose pods are labelled `app=web` and sleep before SIGTERM.
pub(crate) fn web(replicas: i64, sleep: i64) -> Value {
    let container = json!({"name": "app", "image": "app:1", "lifecycle": {"preStop": {"sleep": {"seconds": sleep}}}});
    json!({
        "replicas": replicas, "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}},
    })
}

impl Cluster {
    /// With the simulated nodes `a` and `b`.
    pub(crate) async fn new() -> Self {
        Self::on(testing::store().await).with_nodes().await
    }

    /// For a store whose controllers run already.
    pub(crate) fn beside(store: Store) -> Self {
        Self { store, controllers: Controllers::default() }
    }

    pub(crate) async fn with_nodes(self) -> Self {
        for name in ["a", "b"] {
            let labels = json!({"gracewatch.io/simulated": "true", "name": name});
            let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}});
            self.store.create(node).await.unwrap();
        }
        self
    }

    fn on(store: Store) -> Self {
        Self { controllers: Controllers::start(&store, CancellationToken::new()), store }
    }

    /// Creates an object, and lets ten seconds pass.
    pub(crate) async fn add(&self, kind: &GroupKind, name: &str, spec: Value) -> ObjectKey {
        let key = testing::create(&self.store, object(kind, name, spec)).await;
        wait(10.0).await;
        key
    }

    pub(crate) async fn set(&self, key: &ObjectKey, path: &'static str, value: Value) {
        let key = key.clone();
        let path: Vec<_> = path.split('.').collect();
        let edit = move |it: &mut Value| *gracewatch_model::json::entry(it, &path) = value;
        self.store.transact(move |txn| txn.edit(&key, edit)).await.unwrap();
    }

    async fn delete(&self, key: &ObjectKey, grace: Option<i64>) {
        self.store.delete(key, DeleteOptions { grace, ..DeleteOptions::default() }).await.unwrap();
    }

    async fn evict(&self, pod: &Summary) -> Result<(), Status> {
        let key = pod.key();
        self.store.transact(move |txn| evict(txn, &key, &DeleteOptions::default())).await
    }

    pub(crate) fn all(&self, kind: &GroupKind) -> Vec<Arc<Summary>> {
        self.store.snapshot().list(kind, None).cloned().collect()
    }

    fn names(&self, kind: &GroupKind) -> Vec<String> {
        self.all(kind).iter().map(|it| it.name.to_string()).collect()
    }

    fn ready_pods(&self) -> Vec<Arc<Summary>> {
        self.all(&kinds::POD).into_iter().filter(|pod| super::workloads::is_ready(pod)).collect()
    }

    fn status(&self, key: &ObjectKey) -> Value {
        self.store.get(key).unwrap()["status"].take()
    }

    /// The conditions that hold.
    fn conditions(&self, key: &ObjectKey) -> Vec<String> {
        let status = self.status(key);
        let holding = status["conditions"].items().iter().filter(|it| it["status"] == "True");
        holding.map(|it| it["type"].text().to_owned()).collect()
    }

    /// The Events about an object, as seconds since the start and the reason.
    fn events(&self, about: &ObjectKey) -> Vec<(i64, String)> {
        let all = self.all(&kinds::EVENT);
        let events = all.iter().filter_map(|it| match &it.detail {
            Detail::Event(it) if it.about == *about => {
                Some((it.at?.seconds_since(START), it.reason.to_string()))
            }
            _ => None,
        });
        let mut events: Vec<_> = events.collect();
        events.sort();
        events
    }
}
