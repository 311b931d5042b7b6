//! Watch guarantees through drops, crashes and an expiring history. For a longer run, set
//! GRACEWATCH_CRASHES and GRACEWATCH_SEED.

mod checker;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use fastrand::Rng;
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::sleep;

use self::checker::{Seen, State, check};
use crate::support::{Api, MAPS, Server, config_map, eventually, setting};

const HISTORY: usize = 40;
const PAUSE: Duration = Duration::from_millis(10);
/// Written last. A watcher that has seen it has seen everything.
const END: &str = "zz-end";

struct Run {
    api: RefCell<Api>,
    acknowledged: RefCell<Vec<String>>,
    writing: Cell<bool>,
}

impl Run {
    fn api(&self) -> Api {
        self.api.borrow().clone()
    }

    async fn write(&self, writer: u64, mut rng: Rng) {
        while self.writing.get() {
            if self
                .write_once(&format!("w{writer}-{}", rng.u8(..4)), rng.u8(..5) == 0)
                .await
                .is_err()
            {
                sleep(PAUSE).await;
            }
        }
    }

    async fn write_once(&self, name: &str, delete: bool) -> reqwest::Result<()> {
        let (api, path) = (self.api(), format!("{MAPS}/{name}"));
        let (_, reply) = match api.try_call(Method::GET, &path, &Value::Null).await? {
            (404, _) => {
                api.try_call(
                    Method::POST,
                    MAPS,
                    &config_map(name, json!({}), json!({"count": "0"})),
                )
                .await?
            }
            _ if delete => api.try_call(Method::DELETE, &path, &Value::Null).await?,
            (_, object) => {
                let next = (State::of(&object).count + 1).to_string();
                api.try_call(Method::PATCH, &path, &json!({"data": {"count": next}})).await?
            }
        };
        self.acknowledged
            .borrow_mut()
            .extend(reply["metadata"]["resourceVersion"].as_str().map(String::from));
        Ok(())
    }

    async fn until_written(&self, more: usize) {
        let goal = self.acknowledged.borrow().len() + more;
        let reached = async || {
            (self.acknowledged.borrow().len() >= goal || !self.writing.get()).then_some(())
        };
        eventually("the writers have moved on", reached).await;
    }

    /// Watches from `version`, drops the connection now and then, and sometimes stays away for
    /// longer than the history lasts.
    async fn watch(&self, mut version: Option<String>, mut rng: Rng) -> Vec<Seen> {
        let mut seen = vec![Seen::List(Vec::new())];
        let is_restless = rng.bool();
        loop {
            let Some(from) = &version else {
                let Ok((_, list)) = self.api().try_call(Method::GET, MAPS, &Value::Null).await
                else {
                    sleep(PAUSE).await;
                    continue;
                };
                let states: Vec<_> =
                    list["items"].as_array().unwrap().iter().map(State::of).collect();
                let has_ended = states.iter().any(|state| state.name == END);
                seen.push(Seen::List(states));
                if has_ended {
                    return seen;
                }
                version = list["metadata"]["resourceVersion"].as_str().map(String::from);
                continue;
            };
            let Ok(mut watch) = self.api().watch(MAPS, &format!("resourceVersion={from}")).await
            else {
                sleep(PAUSE).await;
                continue;
            };
            while let Some(event) = watch.event().await {
                if event["type"] == "ERROR" {
                    assert_eq!(event["object"]["code"], 410);
                    seen.push(Seen::Expired);
                    version = None;
                    break;
                }
                let state = State::of(&event["object"]);
                let has_ended = state.name == END;
                version = Some(state.version.clone());
                seen.push(Seen::Event(event["type"].as_str().unwrap().into(), state));
                if has_ended {
                    return seen;
                }
                if is_restless && rng.u8(..20) == 0 {
                    break;
                }
            }
            if is_restless && rng.u8(..4) == 0 {
                self.until_written(HISTORY + 1).await;
            }
        }
    }
}

async fn record_and_check(seed: u64, crashes: u64) {
    let mut rng = Rng::with_seed(seed);
    let data = TempDir::new().unwrap();
    let flags =
        ["serve", "--data", data.path().to_str().unwrap(), "--watch-history", &HISTORY.to_string()];
    let mut server = Server::start(&flags);
    let run =
        Run { api: server.api().into(), acknowledged: RefCell::default(), writing: true.into() };
    let start = run.api().get(MAPS).await["metadata"]["resourceVersion"].as_str().map(String::from);
    let watchers =
        join_all((0..12).map(|_| run.watch(start.clone(), rng.fork())).collect::<Vec<_>>());
    let writers = join_all((0..3).map(|writer| run.write(writer, rng.fork())).collect::<Vec<_>>());
    let faults = async {
        for _ in 0..crashes {
            run.until_written(rng.usize(50..150)).await;
            server.kill();
            server = Server::start(&flags);
            run.api.replace(server.api());
        }
        run.until_written(300).await;
        run.writing.set(false);
    };
    let (recordings, ()) = tokio::join!(watchers, async {
        tokio::join!(writers, faults);
        run.write_once(END, false).await.unwrap();
    });

    let end: Vec<_> = run.api().items(MAPS).await.iter().map(State::of).collect();
    assert_eq!(check(&recordings, &run.acknowledged.borrow(), &end), Ok(()));
    let count = |wanted: fn(&&Seen) -> bool| recordings.iter().flatten().filter(wanted).count();
    let (events, expiries) =
        (count(|it| matches!(it, Seen::Event(..))), count(|it| **it == Seen::Expired));
    println!("{events} events and {expiries} expiries checked");
    assert!(events > 300 && expiries > 0, "the run proves nothing without both");
}

#[tokio::test]
async fn watchers_agree_through_drops_and_an_expiring_history() {
    record_and_check(setting("GRACEWATCH_SEED", 1), 0).await;
}

#[tokio::test]
async fn watchers_agree_through_crashes() {
    record_and_check(setting("GRACEWATCH_SEED", 2), setting("GRACEWATCH_CRASHES", 4)).await;
}

#[tokio::test]
async fn a_watcher_that_does_not_read_stops_no_writer_and_is_told_that_it_fell_behind() {
    let server = Server::start(&["serve", "--in-memory"]);
    let api = server.api();
    let mut stalled = api.watch(MAPS, "").await.unwrap();
    api.create(MAPS, config_map("large", json!({}), json!({"pad": "x".repeat(1_000_000)}))).await;
    // Each change weighs two copies, so this is more than the history and the sockets can hold.
    for count in 0..90 {
        api.ok(
            Method::PATCH,
            &format!("{MAPS}/large"),
            &json!({"data": {"count": count.to_string()}}),
        )
        .await;
    }
    let end = eventually("the watch ends", async || {
        stalled.event().await.filter(|event| event["type"] == "ERROR")
    })
    .await;
    assert_eq!(end["object"]["code"], 410);
    assert_eq!(stalled.event().await, None);
}

#[tokio::test]
async fn every_form_of_selector_sees_an_object_come_and_go_among_others() {
    let server = Server::start(&["serve", "--in-memory"]);
    let api = server.api();
    let selectors = [
        "fieldSelector=metadata.name%3Dwanted",
        "fieldSelector=metadata.name!%3Dother",
        "labelSelector=tier%3Dweb",
        "labelSelector=tier+in+(web,api)",
        "labelSelector=tier",
        "labelSelector=!noise",
        "labelSelector=noise+notin+(yes)",
    ];
    let mut watches = Vec::new();
    for selector in selectors {
        let version = api.get(MAPS).await["metadata"]["resourceVersion"].clone();
        let query = format!("{selector}&resourceVersion={}", version.as_str().unwrap());
        watches.push(api.watch(MAPS, &query).await.unwrap());
    }
    for (name, labels) in [("other", json!({"noise": "yes"})), ("wanted", json!({"tier": "web"}))] {
        api.create(MAPS, config_map(name, json!({"labels": labels}), json!({}))).await;
    }
    let relabel = json!({"metadata": {"labels": {"tier": null, "noise": "yes"}}});
    api.ok(Method::PATCH, &format!("{MAPS}/wanted"), &relabel).await;

    for (selector, watch) in selectors.iter().zip(&mut watches) {
        let last = if selector.starts_with("field") { "MODIFIED" } else { "DELETED" };
        for change in ["ADDED", last] {
            let event = watch.event().await.unwrap();
            let seen = (&event["type"], &event["object"]["metadata"]["name"]);
            assert_eq!(seen, (&json!(change), &json!("wanted")), "{selector}");
        }
    }
}

#[tokio::test]
async fn sigterm_tells_every_watcher_in_stream_and_exits_cleanly() {
    let mut server = Server::start(&["serve", "--in-memory"]);
    let mut watch = server.api().watch(MAPS, "").await.unwrap();
    let mut page = server.socket("").await;
    page.until("BOOKMARK").await;
    let stopped = tokio::task::spawn_blocking(move || server.stop());
    for error in [watch.event().await.unwrap(), page.until("ERROR").await.pop().unwrap()] {
        assert_eq!((&error["type"], &error["object"]["code"]), (&json!("ERROR"), &json!(503)));
    }
    assert_eq!((watch.event().await, page.frame().await), (None, None));
    assert!(stopped.await.unwrap().success());
}

#[tokio::test]
async fn a_tab_resumes_within_the_history_and_gets_a_410_frame_beyond_it() {
    let server = Server::start(&["serve", "--in-memory", "--watch-history", "3"]);
    let mut page = server.socket("").await;
    let cursor = page.until("BOOKMARK").await.pop().unwrap()["object"]["cursor"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut create = async |name: &str| {
        server.api().create(MAPS, config_map(name, json!({}), json!({}))).await;
        page.until("EVENTS").await;
    };
    create("missed").await;
    let resumed = json!(server.socket(&format!("?resume={cursor}")).await.until("BOOKMARK").await)
        .to_string();
    assert!(resumed.contains("\"missed\"") && !resumed.contains("RESET"), "{resumed}");

    for name in ["a", "b", "c"] {
        create(name).await;
    }
    let mut expired = server.socket(&format!("?resume={cursor}")).await;
    assert_eq!(expired.until("ERROR").await.pop().unwrap()["object"]["code"], 410);
    assert_eq!(expired.frame().await, None);
}
