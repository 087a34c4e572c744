//! The guard processes that wrote records to a log, and the project and host of each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::summary::{Calls, GroupRow};
use super::table::{IdHash, Table};
use crate::audit::record::Hello;

const MAX_GUARDS: usize = 200_000;
const MAX_PLACES: usize = 10_000;

/// Counts the calls of each guard process. The counts are grouped by project and host only at the
/// end. Those names come from the process's `hello` record, which may be read after its calls,
/// since rotated logs can be given in any order.
#[derive(Default)]
pub struct Guards {
    guards: Table<Guard, MAX_GUARDS>,
    places: Table<Place, MAX_PLACES>,
}

#[derive(Default)]
pub struct Guard {
    pub calls: Calls,
    /// Whether the process wrote a record in the period that `--since` selects.
    pub has_records_in_period: bool,
    place: Option<IdHash>,
}

/// The project and host in which a guard process ran. Many processes share a place, so it is stored
/// once, and a [`Guard`] holds only its hash.
#[derive(Clone, Default)]
pub struct Place {
    pub project: Option<String>,
    pub host: Option<String>,
}

impl Guards {
    pub fn get_or_add(&mut self, guard_id: IdHash) -> Option<&mut Guard> {
        self.guards.row(guard_id, Guard::default)
    }

    pub fn add_hello(&mut self, guard_id: IdHash, hello: &Hello<'_>) {
        let project = hello.repository.as_deref().or(hello.directory.as_deref());
        let hash = IdHash::of((project, &hello.host));
        self.places.row(hash, || Place {
            project: project.map(Into::into),
            host: hello.host.as_deref().map(Into::into),
        });
        if let Some(guard) = self.get_or_add(guard_id) {
            guard.place = Some(hash);
        }
    }

    pub fn place_of(&self, guard_id: IdHash) -> Option<&Place> {
        self.places.get(self.guards.get(guard_id)?.place?)
    }

    pub fn count(&self) -> usize {
        self.guards.rows().filter(|guard| guard.has_records_in_period).count()
    }

    pub fn is_truncated(&self) -> bool {
        self.guards.is_truncated || self.places.is_truncated
    }

    /// Adds up the calls by project or by host, whichever field `name` returns. The group with the
    /// most calls comes first.
    pub fn calls_by(&self, name: impl Fn(&Place) -> &Option<String>) -> Vec<GroupRow> {
        let mut groups: BTreeMap<Option<&String>, Calls> = BTreeMap::new();
        for guard in self.guards.rows().filter(|guard| guard.calls.total() > 0) {
            let place = guard.place.and_then(|hash| self.places.get(hash));
            groups
                .entry(place.and_then(|place| name(place).as_ref()))
                .or_default()
                .add(guard.calls);
        }
        let mut rows: Vec<GroupRow> = groups
            .into_iter()
            .map(|(name, calls)| GroupRow { name: name.cloned(), calls })
            .collect();
        rows.sort_by_key(|row| Reverse(row.calls.total()));
        rows
    }
}
