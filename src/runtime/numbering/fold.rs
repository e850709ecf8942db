//! Runs a long call one short transaction at a time.

use std::cell::RefCell;
use std::rc::Rc;

use crate::engine::store::cohort::Reply;
use crate::engine::store::{Fold, Need};
use crate::engine::{Error, Ruling, View};
use crate::runtime::commit::{Access, Call, Committer};

/// A fold of any type, so that the wasm holds one copy of the loop.
trait AnyFold {
    fn next(&self) -> Option<Need>;
    fn decide(&self, view: &mut View) -> Ruling<Reply>;
    fn absorb(&self, chunk: Reply);
}

/// Gives the fold back when it is done.
pub fn fold<F: Fold>(
    committer: &Committer,
    name: &'static str,
    fold: F,
) -> impl Future<Output = Result<Rc<RefCell<F>>, Error>> {
    let fold = Rc::new(RefCell::new(fold));
    async move { run(committer, name, fold.clone()).await.map(|()| fold) }
}

async fn run(
    committer: &Committer,
    name: &'static str,
    fold: Rc<dyn AnyFold>,
) -> Result<(), Error> {
    while let Some(mode) = fold.next() {
        let access = match mode {
            Need::Scan => Access::Scan,
            Need::Write => Access::Upkeep,
        };
        let reading = fold.clone();
        fold.absorb(
            committer
                .run(Call::new(name, access, move |view| reading.decide(view)))
                .await?,
        );
    }
    Ok(())
}

impl<F: Fold> AnyFold for RefCell<F> {
    fn next(&self) -> Option<Need> {
        self.borrow().next()
    }

    fn decide(&self, view: &mut View) -> Ruling<Reply> {
        Ok(Box::new(self.borrow().decide(view)?))
    }

    fn absorb(&self, chunk: Reply) {
        if let Ok(chunk) = chunk.downcast() {
            self.borrow_mut().absorb(*chunk);
        }
    }
}
