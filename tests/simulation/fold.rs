//! Calls that span several transactions, between which other sessions may act.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::store::{Fold, Need};
use counterfoil::engine::{Error, View};
use counterfoil::runtime::commit::Access;
use counterfoil::runtime::numbering;

use crate::app::App;
use crate::call::Call;
use crate::range_calls::EXPIRY_GRID_MS;
use crate::world::World;

/// Runs a fold that only reads. `check` sees it if no number changed and no range expired meanwhile.
pub fn fold<F: Fold>(
    world: &World,
    app: &Rc<App>,
    title: String,
    fold: F,
    check: impl FnOnce(&mut World, F) + 'static,
) {
    let version = |world: &World| (world.numbering_commits, world.now_ms / EXPIRY_GRID_MS);
    let before = version(world);
    app.call(title.clone(), async move |app, handle| {
        let Ok(fold) = numbering::fold(&handle.committer, "fold", fold).await else {
            return;
        };
        app.report(move |world| {
            if version(world) == before {
                world.doing = title;
                world.count("fold checked", 1);
                check(world, Rc::into_inner(fold).unwrap().into_inner());
            }
        });
    });
}

/// Runs one chunk, and hands the fold to `then`.
pub fn next_chunk<F: Fold>(
    title: String,
    fold: F,
    then: impl FnOnce(&mut World, F) + 'static,
) -> Call {
    try_next_chunk(title, fold, |world, fold| then(world, fold.unwrap()))
}

/// Like `next_chunk`, for a chunk that may be refused.
pub fn try_next_chunk<F: Fold>(
    title: String,
    fold: F,
    then: impl FnOnce(&mut World, Result<F, Error>) + 'static,
) -> Call {
    let is_scan = fold.next() == Some(Need::Scan);
    let fold = Rc::new(RefCell::new(Some(fold)));
    let shared = fold.clone();
    let run = move |view: &mut View| {
        shared
            .borrow()
            .as_ref()
            .map(|fold| fold.decide(view))
            .transpose()
    };
    let call = Call::new(title, run, move |world, chunk| {
        let mut fold = fold.take().unwrap();
        let absorbed = chunk.map(|chunk| fold.absorb(chunk.unwrap()));
        then(world, absorbed.map(|()| fold));
    });
    call.with(if is_scan {
        Access::Scan
    } else {
        Access::Upkeep
    })
}
