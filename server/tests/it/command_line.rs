use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::support::{BINARY, command, run};

fn printed(args: &[&str]) -> String {
    let output = run(args);
    assert!(output.status.success(), "{args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_example_in_the_help_is_a_command_that_exists() {
    let help = printed(&["--help"]);
    let examples: Vec<_> = help.split_once("Examples:\n").unwrap().1.lines().collect();
    assert!(examples.len() > 5);
    for example in examples {
        let line = example.trim().split("  ").next().unwrap().split(" > ").next().unwrap();
        // Flags are read in order, so an unknown one fails before the help is reached.
        printed(&line.split(' ').skip(1).chain(["--help"]).collect::<Vec<_>>());
    }
}

#[test]
fn it_prints_its_version_and_completions() {
    assert_eq!(printed(&["--version"]).trim(), concat!("gracewatch ", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        assert!(printed(&["completions", shell]).contains("sweep-interval"), "{shell}");
    }
}

#[test]
fn it_runs_as_a_kubectl_plugin() {
    let home = TempDir::new().unwrap();
    symlink(BINARY, home.path().join("kubectl-gracewatch")).unwrap();
    let path = format!("{}:{}", home.path().display(), std::env::var("PATH").unwrap());
    let kubectl = |args: &[&str]| {
        let output = command("kubectl", home.path())
            .env("PATH", &path)
            .arg("gracewatch")
            .args(args)
            .output();
        String::from_utf8(output.expect("kubectl must be on PATH; `make test` installs it").stdout)
            .unwrap()
    };
    assert!(kubectl(&["--help"]).contains("Usage: kubectl gracewatch"));
    let dump = crate::support::repository("server/tests/fixtures/stuck-cluster.yaml");
    assert!(
        kubectl(&["why", "deploy/report", "-n", "shop", "--from", &dump])
            .contains("example.com/flush-logs")
    );
}
