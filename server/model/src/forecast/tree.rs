//! A forecast as a tree that fits on a screen.

use super::{Effect, Forecast};

/// One line of the tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The index of its effect.
    pub effect: usize,
    /// The index of the row above it in the tree.
    pub parent: Option<usize>,
    pub depth: usize,
    /// How many siblings it stands for: 1, unless many with the same outlook were folded.
    pub count: usize,
    /// How many descendants of those siblings are folded in with them.
    pub below: usize,
    /// No sibling follows it.
    pub is_last: bool,
}

impl Forecast {
    /// The rows, depth first. Of siblings with the same outlook, those after the first `shown` fold
    /// into one row.
    pub fn tree(&self, shown: usize) -> Vec<Row> {
        let mut children = vec![Vec::new(); self.effects.len()];
        let mut descendants = vec![0; self.effects.len()];
        let mut roots = Vec::new();
        for (index, effect) in self.effects.iter().enumerate().rev() {
            match effect.parent {
                Some(parent) => {
                    children[parent].push(index);
                    descendants[parent] += descendants[index] + 1;
                }
                None => roots.push(index),
            }
        }

        let mut rows = Vec::new();
        let mut stack = Vec::new();
        let push = |stack: &mut Vec<Row>, mut siblings: Vec<usize>, parent, depth| {
            siblings.sort_by_key(|index| (outlook(&self.effects[*index]), *index));
            let mut level = Vec::new();
            let row =
                |effect, count, below| Row { effect, parent, depth, count, below, is_last: false };
            for run in
                siblings.chunk_by(|a, b| outlook(&self.effects[*a]) == outlook(&self.effects[*b]))
            {
                let folds = run.len() > shown.saturating_add(1);
                let (single, folded) = run.split_at(if folds { shown } else { run.len() });
                level.extend(single.iter().map(|index| row(*index, 1, 0)));
                let below = folded.iter().map(|index| descendants[*index]).sum();
                level.extend(folded.first().map(|first| row(*first, folded.len(), below)));
            }
            if let Some(last) = level.last_mut() {
                last.is_last = true;
            }
            stack.extend(level.into_iter().rev());
        };
        push(&mut stack, roots, None, 0);
        while let Some(row) = stack.pop() {
            if row.count == 1 {
                let below = std::mem::take(&mut children[row.effect]);
                push(&mut stack, below, Some(rows.len()), row.depth + 1);
            }
            rows.push(row);
        }
        rows
    }
}

fn outlook(effect: &Effect) -> impl Ord {
    let Effect { object, fate, waits, seconds, under_way, replacement, .. } = effect;
    (&object.kind, *fate, *seconds, waits.iter().next(), *under_way, replacement.is_some())
}
