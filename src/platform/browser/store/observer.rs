//! The simulated store shows its model each call that lands. In a browser that costs nothing.

use std::rc::Rc;

use super::Transaction;
use crate::engine::cohort::Reply;
use crate::engine::plan::Plan;
use crate::engine::{Env, Error};

#[derive(Clone, Default)]
pub struct Witness(());

impl Witness {
    pub fn of<O, R>(_operation: &Rc<O>) -> Self {
        Self(())
    }
}

impl Transaction {
    pub fn witness<'a>(
        &self,
        _calls: impl Iterator<Item = (&'a Witness, &'a Result<Reply, Error>)>,
        _plan: &Plan,
        _env: &Env,
    ) {
    }
}
