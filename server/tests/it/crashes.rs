//! `kill -9` under load. For a longer run, set GRACEWATCH_CRASHES and GRACEWATCH_SEED.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    Api, MAPS, PODS, Server, config_map, controlled_by, eventually, repository, setting,
};

const BUCKETS: &str = "/apis/functions.example.com/v1/namespaces/default/buckets";
const WRITERS: u64 = 6;

/// One client's own objects, as the server has acknowledged them.
#[derive(Default)]
struct Ledger {
    objects: BTreeMap<String, Value>,
    /// The name and the data of the write that the crash left unanswered; no data is a deletion.
    unanswered: Option<(String, Option<Value>)>,
    versions: Vec<String>,
}

impl Ledger {
    /// Writes until the server dies.
    async fn write(&mut self, api: &Api, writer: u64, mut rng: Rng) {
        loop {
            let name = format!("w{writer}-{}", rng.u8(..12));
            let (path, data) = (
                format!("{MAPS}/{name}"),
                json!({"n": rng.u64(..).to_string(), "pad": "x".repeat(rng.usize(..3000))}),
            );
            let (method, path, body, data) = match self.objects.contains_key(&name) {
                false => (
                    Method::POST,
                    MAPS.into(),
                    config_map(
                        &name,
                        json!({"labels": {"writer": writer.to_string()}}),
                        data.clone(),
                    ),
                    Some(data),
                ),
                true if rng.u8(..4) == 0 => (Method::DELETE, path, Value::Null, None),
                true => (Method::PATCH, path, json!({"data": data}), Some(data)),
            };
            let Ok((code, reply)) = api.try_call(method, &path, &body).await else {
                self.unanswered = Some((name, data));
                return;
            };
            assert!(code < 300, "{reply}");
            if data.is_some() {
                self.versions.push(reply["metadata"]["resourceVersion"].as_str().unwrap().into());
                self.objects.insert(name, reply["metadata"].clone());
            } else {
                self.objects.remove(&name);
            }
        }
    }

    /// Every acknowledged write is there, and the unanswered one is whole or absent.
    async fn audit(&mut self, api: &Api, writer: u64) {
        let stored = api.items(&format!("{MAPS}?labelSelector=writer={writer}")).await;
        let named = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
        let found: BTreeMap<_, _> =
            stored.iter().map(|object| (named(object), object["metadata"].clone())).collect();
        if let Some((name, data)) = self.unanswered.take()
            && found.get(&name) != self.objects.get(&name)
        {
            let object = stored.iter().find(|object| named(object) == name);
            assert_eq!(object.map(|object| &object["data"]), data.as_ref());
            self.objects.remove(&name);
            self.objects.extend(found.get(&name).map(|metadata| (name, metadata.clone())));
        }
        assert_eq!(found, self.objects);
    }
}

/// Sets up a cascade, a grace period and a purge, and asks for all three.
async fn start_deletions(api: &Api, data: &Path, round: u64) {
    let name = format!("doomed-{round}");
    let labels = json!({"labels": {"doomed": "yes"}});
    let mut owner = api.create(MAPS, config_map(&name, labels.clone(), json!({}))).await;
    for depth in 0..8 {
        let mut metadata = controlled_by(&owner);
        metadata["labels"] = labels["labels"].clone();
        owner = api.create(MAPS, config_map(&format!("{name}-{depth}"), metadata, json!({}))).await;
    }
    let spec = json!({"nodeName": "inert", "containers": [{"name": "app", "image": "app:1"}]});
    api.create(
        PODS,
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}),
    )
    .await;
    api.create(BUCKETS, json!({"apiVersion": "functions.example.com/v1", "kind": "Bucket", "metadata": {"name": name}})).await;
    let blobs = data.join("buckets/default").join(&name);
    fs::create_dir_all(&blobs).unwrap();
    (0..200).for_each(|index| fs::write(blobs.join(index.to_string()), "blob").unwrap());

    api.delete(&format!("{PODS}/{name}"), json!({"gracePeriodSeconds": 2})).await;
    let policy = ["Foreground", "Background"][round as usize % 2];
    api.delete(&format!("{MAPS}/{name}"), json!({"propagationPolicy": policy})).await;
    api.delete(&format!("{BUCKETS}/{name}"), Value::Null).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_acknowledged_write_is_lost_and_every_deletion_finishes() {
    let mut rng = Rng::with_seed(setting("GRACEWATCH_SEED", 1));
    let data = TempDir::new().unwrap();
    let [rules, definitions] = ["rules", "definitions"]
        .map(|name| repository(&format!("examples/functions-platform/{name}.yaml")));
    let flags = [
        "serve",
        "--data",
        data.path().to_str().unwrap(),
        "--rules",
        &rules,
        "--load",
        &definitions,
    ];
    let mut ledgers: Vec<_> = (0..WRITERS).map(|_| Ledger::default()).collect();
    let mut server = Server::start(&flags);
    for round in 0..setting("GRACEWATCH_CRASHES", 12) {
        let api = server.api();
        let writers = ledgers
            .iter_mut()
            .zip(0..)
            .map(|(ledger, writer)| ledger.write(&api, writer, rng.fork()));
        let writers = futures::future::join_all(writers.collect::<Vec<_>>());
        tokio::join!(writers, async {
            start_deletions(&api, data.path(), round).await;
            tokio::time::sleep(Duration::from_millis(rng.u64(..20))).await;
            server.kill();
        });
        server = Server::start(&flags);
        let api = server.api();
        for (ledger, writer) in ledgers.iter_mut().zip(0..) {
            ledger.audit(&api, writer).await;
        }
    }

    let versions: Vec<_> = ledgers.iter().flat_map(|ledger| &ledger.versions).collect();
    println!("{} acknowledged versions", versions.len());
    assert!(!versions.is_empty());
    assert_eq!(
        versions.iter().collect::<BTreeSet<_>>().len(),
        versions.len(),
        "a version was used twice"
    );
    let api = server.api();
    for path in [&format!("{MAPS}?labelSelector=doomed"), PODS, BUCKETS] {
        eventually(&format!("{path} is empty"), async || {
            api.items(path).await.is_empty().then_some(())
        })
        .await;
    }
    assert_eq!(fs::read_dir(data.path().join("buckets/default")).unwrap().count(), 0);
}
