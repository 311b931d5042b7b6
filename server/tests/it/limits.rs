//! Past each limit the refusal names it. Every case runs under a cap on memory.

use std::fs::{self, File};

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{BINARY, MAPS, Server, command, config_map};

/// 400 MB of writable memory. An allocation past that ends the process.
const CAP: &str = "ulimit -d 400000";

/// Nine levels of nine aliases each: a few hundred bytes that stand for gigabytes.
fn alias_bomb() -> String {
    let levels = (1..10).map(|level| {
        format!("  l{level}: &l{level} [{}]\n", vec![format!("*l{}", level - 1); 9].join(","))
    });
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: bomb}}\ndata:\n  l0: &l0 [some, words]\n{}",
        levels.collect::<String>()
    )
}

fn nested(depth: usize) -> String {
    let (open, close) = ("[".repeat(depth), "]".repeat(depth));
    format!(
        r#"{{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"name":"deep"}},"data":{open}{close}}}"#
    )
}

#[tokio::test]
async fn a_request_past_a_limit_is_refused_by_name_and_the_server_goes_on() {
    let server = Server::start_after(CAP, &["serve", "--in-memory"]);
    let (api, dashboard) = (server.api(), server.dashboard());
    let post = |content_type, body: String| {
        api.request(Method::POST, MAPS).header("content-type", content_type).body(body)
    };
    let paste = |yaml: String| {
        dashboard.request(Method::POST, "/api/edit").json(&json!({"yaml": yaml, "dryRun": true}))
    };
    let selector = "a".repeat(40_000);
    let cases = [
        (
            "body",
            post(
                "application/json",
                config_map("a", json!({}), json!({"x": "x".repeat(3_200_000)})).to_string(),
            ),
        ),
        ("JSON nesting", post("application/json", nested(500_000))),
        ("YAML nesting", post("application/yaml", format!("---\n{}", nested(500_000)))),
        ("aliases", post("application/yaml", alias_bomb())),
        ("selector", api.request(Method::GET, &format!("{MAPS}?labelSelector={selector}"))),
        ("pasted aliases", paste(alias_bomb())),
        ("pasted text", paste("#".repeat(16 << 20))),
    ];
    for (case, request) in cases {
        let reply = request.send().await.unwrap();
        assert!(reply.status().is_client_error(), "{case}");
        let status: Value = reply.json().await.unwrap();
        let message = status["message"].as_str().unwrap();
        assert!(message.contains("limit of") && message.len() < 500, "{case}: {message:.500}");
    }
    api.create(MAPS, config_map("fine", json!({}), json!({}))).await;
}

#[test]
fn a_file_past_a_limit_is_refused_by_name() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("bomb.yaml"), alias_bomb()).unwrap();
    fs::write(folder.path().join("deep.json"), nested(500_000)).unwrap();
    fs::write(folder.path().join("deep.yaml"), format!("---\n{}", nested(500_000))).unwrap();
    File::create(folder.path().join("huge.yaml")).unwrap().set_len(5 << 30).unwrap();
    for file in ["bomb.yaml", "deep.json", "deep.yaml", "huge.yaml"] {
        let mut why = command("bash", folder.path());
        why.current_dir(&folder).args([
            "-c",
            &format!("{CAP}; exec \"$0\" why --from {file}"),
            BINARY,
        ]);
        let output = why.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{file}: {said}");
        assert!(said.contains(file) && said.contains("limit"), "{said}");
    }
}
