//! Places nodes in columns, owners to the left of their dependents.
//!
//! Owner graphs are nearly forests, so each node hangs under one parent and each subtree gets rows
//! of its own. That cannot overlap, takes linear time, and moves little when a node comes or goes.

use std::collections::VecDeque;

use super::Edge;

pub const WIDTH: f64 = 236.0;
pub const HEIGHT: f64 = 58.0;
/// Between columns. Edges bend here, where no node is.
pub const GUTTER: f64 = 60.0;
const COLUMN: f64 = WIDTH + GUTTER;
const ROW: f64 = HEIGHT + 14.0;
/// Between unconnected parts.
const GAP: f64 = 18.0;
/// The shape that the whole aims for, as width over height.
const ASPECT: f64 = 1.5;

/// Each node's column: its longest way from a root. A cycle is cut at its first node.
pub struct Ranking {
    rank: Vec<usize>,
    /// The parent that decided the rank.
    parent: Vec<Option<usize>>,
}

impl Ranking {
    pub fn new(count: usize, edges: &[Edge]) -> Self {
        let (mut outgoing, mut waits) = (vec![Vec::new(); count], vec![0_usize; count]);
        for edge in edges.iter().filter(|edge| edge.from != edge.to) {
            outgoing[edge.from].push(edge.to);
            waits[edge.to] += 1;
        }
        let mut ranking = Self { rank: vec![0; count], parent: vec![None; count] };
        let mut ready: VecDeque<_> = (0..count).filter(|it| waits[*it] == 0).collect();
        let (mut done, mut unvisited) = (vec![false; count], 0..count);
        while let Some(node) = ready.pop_front().or_else(|| unvisited.find(|it| !done[*it])) {
            done[node] = true;
            for &next in outgoing[node].iter().filter(|it| !done[**it]) {
                if ranking.rank[next] <= ranking.rank[node] {
                    ranking.rank[next] = ranking.rank[node] + 1;
                    ranking.parent[next] = Some(node);
                }
                waits[next] -= 1;
                if waits[next] == 0 {
                    ready.push_back(next);
                }
            }
        }
        ranking
    }

    /// The nodes of each rank, from the roots on.
    pub fn layers(&self) -> Vec<Vec<usize>> {
        let mut layers = vec![Vec::new(); self.rank.iter().max().map_or(0, |it| it + 1)];
        self.rank.iter().enumerate().for_each(|(node, rank)| layers[*rank].push(node));
        layers
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The top left corner of each node.
    pub places: Vec<(f64, f64)>,
    pub size: (f64, f64),
}

impl Layout {
    /// The height at which an edge that skips columns passes the nodes in them. Running behind one,
    /// it would seem to start there.
    pub fn lane(&self, edge: &Edge) -> f64 {
        let (from, to) = (self.places[edge.from], self.places[edge.to]);
        let is_free = |lane: &f64| {
            let mut between = self.places.iter().filter(|it| from.0 < it.0 && it.0 < to.0);
            between.all(|(_, top)| !(top - 2.0..top + HEIGHT + 2.0).contains(lane))
        };
        let (straight, toward) = (from.1 + HEIGHT / 2.0, (to.1 - from.1).signum() * ROW / 2.0);
        let lanes = [0.0, 1.0, -1.0, 2.0, -2.0].map(|steps| straight + steps * toward);
        lanes.into_iter().find(is_free).unwrap_or(straight)
    }
}

pub fn layout(count: usize, edges: &[Edge]) -> Layout {
    let ranking = Ranking::new(count, edges);
    let order = ranking.layers().concat();
    let mut rows = vec![0.0_f64; count];
    for &node in order.iter().rev() {
        rows[node] = rows[node].max(1.0);
        if let Some(parent) = ranking.parent[node] {
            rows[parent] += rows[node];
        }
    }

    let part_of = parts(count, edges);
    let mut extents = vec![(0.0_f64, 0.0_f64); count];
    let (mut next_row, mut places) = (vec![0.0; count], vec![(0.0, 0.0); count]);
    for &node in &order {
        let (width, height) = &mut extents[part_of[node]];
        let free = match ranking.parent[node] {
            Some(parent) => &mut next_row[parent],
            None => height,
        };
        let top = std::mem::replace(free, *free + rows[node] * ROW);
        next_row[node] = top;
        places[node] = (ranking.rank[node] as f64 * COLUMN, top + (rows[node] - 1.0) * ROW / 2.0);
        *width = width.max(places[node].0 + COLUMN);
    }

    let corners = pack(&extents);
    let mut size = (0.0_f64, 0.0_f64);
    for (node, (x, y)) in places.iter_mut().enumerate() {
        let corner = corners[part_of[node]];
        (*x, *y) = (*x + corner.0, *y + corner.1);
        size = (size.0.max(*x + WIDTH), size.1.max(*y + HEIGHT));
    }
    Layout { places, size }
}

/// For each node, the first node that it is connected with.
fn parts(count: usize, edges: &[Edge]) -> Vec<usize> {
    let mut leader: Vec<_> = (0..count).collect();
    let find = |leader: &[usize], mut node: usize| {
        while leader[node] != node {
            node = leader[node];
        }
        node
    };
    for edge in edges {
        let (a, b) = (find(&leader, edge.from), find(&leader, edge.to));
        leader[a.max(b)] = a.min(b);
    }
    (0..count).map(|node| find(&leader, node)).collect()
}

/// Stacks boxes in columns, and returns their corners.
fn pack(extents: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let area: f64 = extents.iter().map(|(width, height)| width * height).sum();
    let limit = (area / ASPECT).sqrt().max(10.0 * ROW) * 1.2;
    let (mut x, mut y, mut widest) = (0.0, 0.0, 0.0_f64);
    let place = |&(width, height): &(f64, f64)| {
        if height > 0.0 && y > 0.0 && y + height / 2.0 > limit {
            (x, y, widest) = (x + widest, 0.0, 0.0);
        }
        let corner = (x, y);
        y += if height > ROW { height + GAP } else { height };
        widest = widest.max(width);
        corner
    };
    extents.iter().map(place).collect()
}
