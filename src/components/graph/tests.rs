use gracewatch_model::{GroupKind, ObjectKey};

use super::fold::{Folded, Opened, fold};
use super::layout::{HEIGHT, WIDTH, layout};
use super::{Edge, Look, Node, Scene};

fn edge(from: usize, to: usize) -> Edge {
    Edge { from, to, ..Edge::default() }
}

fn add(scene: &mut Scene, kind: &str, owner: Option<usize>, adjust: impl Fn(&mut Node)) -> usize {
    let name = format!("n{}", scene.nodes().len());
    let object = ObjectKey::new(&GroupKind::parse(kind), "shop", &name);
    let (note, look) = ("Running".into(), Look::Plain);
    let mut node = Node { id: name.into(), object, note, tone: "good", look, pinned: false };
    adjust(&mut node);
    let index = scene.add(node);
    if let Some(owner) = owner {
        scene.connect(edge(owner, index));
    }
    index
}

fn sizes(folded: &Folded) -> Vec<usize> {
    folded.nodes.iter().map(|it| it.members).collect()
}

#[test]
fn like_siblings_fold_and_the_unlike_stay_out() {
    let mut scene = Scene::default();
    let owner = Some(add(&mut scene, "ReplicaSet", None, |_| ()));
    for _ in 0..9997 {
        add(&mut scene, "Pod", owner, |_| ());
    }
    add(&mut scene, "Pod", owner, |it| (it.note, it.tone) = ("Error".into(), "bad"));
    add(&mut scene, "Pod", owner, |it| it.look = Look::Dashed);
    add(&mut scene, "Pod", owner, |it| it.pinned = true);

    let folded = fold(&scene, &Opened::default());
    assert_eq!(sizes(&folded), [1, 9998, 1, 1]);
    assert_eq!(folded.edges.len(), 3);
    let node = &folded.nodes[1].node;
    assert_eq!((node.note.as_str(), node.tone), ("1 Error, 9,997 Running", "bad"));

    let opened = Opened::from_iter([(node.id.clone(), 2)]);
    assert_eq!(sizes(&fold(&scene, &opened)), [1, 1, 1, 9996, 1, 1]);
}

#[test]
fn the_dependents_of_a_fold_fold_too() {
    let mut scene = Scene::default();
    let root = Some(add(&mut scene, "CronJob", None, |_| ()));
    for _ in 0..100 {
        let job = Some(add(&mut scene, "Job", root, |_| ()));
        add(&mut scene, "Pod", job, |_| ());
    }
    assert_eq!(sizes(&fold(&scene, &Opened::default())), [1, 100, 100]);
}

#[test]
fn a_chain_too_long_to_draw_counts_what_is_left_out() {
    let mut scene = Scene::default();
    (0..20_000).fold(None, |owner, _| Some(add(&mut scene, "Link", owner, |_| ())));
    let folded = fold(&scene, &Opened::default());
    assert!(folded.left_out > 0);
    assert_eq!(sizes(&folded).iter().sum::<usize>() + folded.left_out, 20_000);
}

#[test]
fn nodes_never_overlap_and_owners_are_on_the_left() {
    for step in 1..40 {
        let tangled: Vec<_> = (0..step).map(|it| edge(it * 7 % 30, (it * step + 3) % 30)).collect();
        let acyclic: Vec<_> = tangled.iter().filter(|it| it.from < it.to).cloned().collect();
        for edges in [&tangled, &acyclic] {
            let places = layout(30, edges).places;
            for (index, a) in places.iter().enumerate() {
                let apart =
                    |b: &(f64, f64)| (a.0 - b.0).abs() >= WIDTH || (a.1 - b.1).abs() >= HEIGHT;
                assert!(places[..index].iter().all(apart), "{edges:?}");
            }
        }
        let places = layout(30, &acyclic).places;
        assert!(acyclic.iter().all(|it| places[it.from].0 < places[it.to].0));
    }
}
