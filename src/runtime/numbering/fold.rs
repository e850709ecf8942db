//! Runs a long call one short transaction at a time.

use std::cell::RefCell;
use std::rc::Rc;

use crate::engine::Error;
use crate::engine::store::{Fold, Need};
use crate::runtime::commit::{Access, Call, Committer};

/// Runs `fold` to its end, and gives it back.
pub async fn fold<F: Fold>(
    committer: &Committer,
    name: &'static str,
    fold: F,
) -> Result<Rc<RefCell<F>>, Error> {
    let fold = Rc::new(RefCell::new(fold));
    loop {
        let access = match fold.borrow().next() {
            Some(Need::Scan) => Access::Scan,
            Some(Need::Write) => Access::Upkeep,
            None => break,
        };
        let reading = fold.clone();
        let call = Call::new(name, access, move |view| reading.borrow().decide(view));
        let chunk = committer.run(call).await?;
        fold.borrow_mut().absorb(chunk);
    }
    Ok(fold)
}
