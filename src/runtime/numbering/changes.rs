//! Telling the store of a series' `changes` before the handle's first write.

use std::rc::Rc;

use crate::engine::series::Series;
use crate::runtime::commit::{Access, Call, Committer};

/// Stores the new entries in the background, so that old tabs follow them even if this tab stays idle.
/// Nobody awaits the call. If it fails, the handle's first write stores the entries or reports why not.
pub fn announce_changes(committer: &Committer, series: &Rc<Series>) {
    if !series.options.changes.is_empty() {
        let series = series.clone();
        drop(
            committer.run(Call::new("db.series", Access::MostlyRead, move |view| {
                series.extend_changes(view)
            })),
        );
    }
}
