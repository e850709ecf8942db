//! Runs a long job one short transaction at a time.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Access, Call, Db};
use crate::engine::batch::Reply;
use crate::engine::numbering::{Fold, Mode};
use crate::engine::{Error, Step, Tx};

/// A fold of any type, so that the wasm holds one copy of the loop.
trait AnyFold {
    fn next(&self) -> Option<Mode>;
    fn step(&self, tx: &mut Tx) -> Step<Reply>;
    fn absorb(&self, chunk: Reply);
}

impl Db {
    /// Gives the fold back when it is done.
    pub async fn fold<F: Fold>(
        self: &Rc<Self>,
        name: &'static str,
        fold: F,
    ) -> Result<Rc<RefCell<F>>, Error> {
        let fold = Rc::new(RefCell::new(fold));
        self.run_fold(name, fold.clone()).await.map(|()| fold)
    }

    async fn run_fold(
        self: &Rc<Self>,
        name: &'static str,
        fold: Rc<dyn AnyFold>,
    ) -> Result<(), Error> {
        while let Some(mode) = fold.next() {
            let access = match mode {
                Mode::Scan => Access::Scan,
                Mode::Write => Access::Tidy,
            };
            let stepping = fold.clone();
            fold.absorb(
                self.run(Call::new(name, access, move |tx| stepping.step(tx)), None)
                    .await?,
            );
        }
        Ok(())
    }
}

impl<F: Fold> AnyFold for RefCell<F> {
    fn next(&self) -> Option<Mode> {
        self.borrow().next()
    }

    fn step(&self, tx: &mut Tx) -> Step<Reply> {
        Ok(Box::new(self.borrow().step(tx)?))
    }

    fn absorb(&self, chunk: Reply) {
        if let Ok(chunk) = chunk.downcast() {
            self.borrow_mut().absorb(*chunk);
        }
    }
}
