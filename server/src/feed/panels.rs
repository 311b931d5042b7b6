use std::mem::discriminant;
use std::sync::Arc;

use gracewatch_model::wire::{Panel, SourceInfo};

/// The latest panel of each variant, in the order in which they first appeared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Panels(Vec<Arc<Panel>>);

impl Panels {
    /// Returns whether anything changed.
    pub(super) fn set(&mut self, panel: Panel) -> bool {
        match self.0.iter_mut().find(|known| discriminant(&***known) == discriminant(&panel)) {
            Some(known) if **known == panel => return false,
            Some(known) => *known = Arc::new(panel),
            None => self.0.push(Arc::new(panel)),
        }
        true
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Panel> {
        self.0.iter().map(|panel| &**panel)
    }

    pub(crate) fn changed_since<'a>(&'a self, older: &'a Self) -> impl Iterator<Item = &'a Panel> {
        let is_new = |panel: &&Arc<Panel>| !older.0.iter().any(|old| Arc::ptr_eq(old, panel));
        self.0.iter().filter(is_new).map(|panel| &**panel)
    }

    pub(super) fn source(&self) -> Option<&SourceInfo> {
        self.iter().find_map(|panel| match panel {
            Panel::Source(source) => Some(source),
            _ => None,
        })
    }
}
