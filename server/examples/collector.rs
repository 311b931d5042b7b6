//! The collector as a library, on the example platform: `cargo run --example collector`

use std::error::Error;
use std::time::Duration;

use gracewatch::{
    BlobStorage, Collector, DeleteOptions, GroupKind, ObjectKey, Store, StoreOptions, read_rules,
};
use serde_json::{Value, json};

const GROUP: &str = "functions.example.com";
const PLATFORM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/functions-platform");

fn object(kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"namespace": "studio", "name": name});
    json!({"apiVersion": format!("{GROUP}/v1"), "kind": kind, "metadata": metadata, "spec": spec})
}

fn key(kind: &str, name: &str) -> ObjectKey {
    ObjectKey::new(&GroupKind::new(GROUP, kind), "studio", name)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let rules = read_rules([format!("{PLATFORM}/rules.yaml")])?;
    let store = Store::open(StoreOptions::in_memory().rules(rules))?;
    let collector =
        Collector::new(store.clone(), BlobStorage::in_memory(), Duration::from_secs(60));
    for (owner, child) in collector.pairs() {
        println!("{} owns {}", owner.kind, child.kind);
    }

    let definitions = std::fs::read_to_string(format!("{PLATFORM}/definitions.yaml"))?;
    for definition in serde_saphyr::from_multiple(&definitions)? {
        store.create(definition).await?;
    }
    store
        .create(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "studio"}}))
        .await?;
    store.create(object("Bucket", "photos", json!({}))).await?;
    let app = store.create(object("App", "gallery", json!({}))).await?;
    let mut function = object("Function", "upload", json!({"blob": [{"bucket": "photos"}]}));
    function["metadata"]["ownerReferences"] = json!([{
        "apiVersion": app["apiVersion"], "kind": "App", "name": "gallery",
        "uid": app["metadata"]["uid"], "controller": true,
    }]);
    store.create(function).await?;

    let photos = key("Bucket", "photos");
    if let Some(user) = collector.used_by(&photos, |_user| false) {
        println!("{photos} is used by {user}");
    }

    store.delete(&key("App", "gallery"), DeleteOptions::default()).await?;
    println!("one pass collected {}", collector.collect(Some("studio")).await?);

    let running = tokio::spawn({
        let collector = collector.clone();
        async move { collector.run().await }
    });
    let gone = collector.delete_bucket(&photos, DeleteOptions::default()).await?;
    println!("{photos} is purged and gone: {gone}");

    store.close().await;
    Ok(running.await?)
}
