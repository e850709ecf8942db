//! A fold as a chain of calls, between which other sessions may act.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::numbering::{Fold, Mode};

use crate::call::Call;
use crate::world::World;

/// Runs a fold that only reads. `check` sees it if no other transaction came between its steps.
pub fn fold<F: Fold>(title: &str, fold: F, check: impl FnOnce(&mut World, F) + 'static) -> Call {
    continue_fold(title.into(), fold, true, Box::new(check))
}

type FoldCheck<F> = Box<dyn FnOnce(&mut World, F)>;

fn continue_fold<F: Fold>(
    title: String,
    fold: F,
    is_undisturbed: bool,
    check: FoldCheck<F>,
) -> Call {
    step(title.clone(), fold, move |world, fold| match fold.next() {
        Some(_) => {
            let is_alone = world.is_alone;
            world.submit(continue_fold(
                title,
                fold,
                is_undisturbed && is_alone,
                check,
            ));
        }
        None if is_undisturbed => check(world, fold),
        None => {}
    })
}

/// Runs one step, and hands the fold to `then`.
pub fn step<F: Fold>(title: String, fold: F, then: impl FnOnce(&mut World, F) + 'static) -> Call {
    let is_scan = fold.next() == Some(Mode::Scan);
    let fold = Rc::new(RefCell::new(Some(fold)));
    let shared = fold.clone();
    let call = Call::new(
        title,
        move |tx| shared.borrow().as_ref().unwrap().step(tx),
        move |world, chunk| {
            let mut fold = fold.take().unwrap();
            fold.absorb(chunk.unwrap());
            then(world, fold);
        },
    );
    Call { is_scan, ..call }
}
