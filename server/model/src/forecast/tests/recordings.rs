//! Deletions of random owner graphs, as Kubernetes 1.34 carried them out.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;
use crate::fixture::graph_of;
use crate::json::Lenient;
use crate::{Rules, Str};

#[test]
fn agrees_with_kubernetes_in_any_order() {
    let recordings: Vec<Value> = include_str!("../../../fixtures/cascades.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(recordings.len(), 148);
    for recording in &recordings {
        let mut objects = recording["objects"].items().to_vec();
        for turn in 0..2 * objects.len() {
            objects.rotate_left(1);
            if turn == objects.len() {
                objects.reverse();
            }
            // The forecast breaks ties by name, so the names must change places too.
            let renamed = |text: String| {
                (0..10).fold(text, |text, n| {
                    text.replace(
                        &format!("\"n{n}\""),
                        &format!("\"{}-{n}\"", (n * 7 + turn * 3) % 10),
                    )
                })
            };
            let mut recording = recording.clone();
            recording["objects"] = objects.clone().into();
            agrees(&serde_json::from_str(&renamed(recording.to_string())).unwrap());
        }
    }
}

fn agrees(recording: &Value) {
    let graph = graph_of(recording["objects"].items().to_vec(), Rules::default());
    let asked = &recording["delete"];
    let target = graph.find(&kinds::CONFIG_MAP, asked["namespace"].text(), asked["name"].text());
    let request =
        Request { policy: serde_json::from_value(asked["policy"].clone()).unwrap(), grace: None };
    let forecast = forecast(&graph, &[target.unwrap().clone()], request, Time::default());
    let compare = |field: &str, holds: fn(&Effect) -> bool| {
        let forecast: BTreeSet<Str> = forecast
            .effects
            .iter()
            .filter(|it| holds(it))
            .map(|it| it.object.name.clone())
            .collect();
        assert_eq!(
            forecast,
            recording[field].strings().into_iter().collect(),
            "{field} of {asked}"
        );
    };
    compare("removed", Effect::is_removed);
    compare("disowned", |it| it.fate == Fate::Disowned);
    if recording["removedUnaided"].is_null() {
        assert!(forecast.caveats.contains(&Caveat::Race), "the race in {asked} is not mentioned");
    } else {
        compare("removedUnaided", |it| it.is_removed() && it.waits.is_empty());
    }
}
