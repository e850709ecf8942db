//! Empty stand-ins for the hooks by which the simulator's model sees each committed call. In a browser
//! they do nothing.

use std::rc::Rc;

use super::Transaction;
use crate::engine::store::cohort::Reply;
use crate::engine::store::plan::Plan;
use crate::engine::{Env, Error};

#[derive(Clone, Default)]
pub struct Observer(());

impl Observer {
    pub fn of<O, R>(_operation: &Rc<O>) -> Self {
        Self(())
    }
}

impl Transaction {
    pub fn observe<'a>(
        &self,
        _calls: impl Iterator<Item = (&'a Observer, &'a Result<Reply, Error>)>,
        _plan: &Plan,
        _env: &Env,
    ) {
    }
}
