//! A call: a rule for the engine, and the auditor's check of its reply.

use std::fmt::Debug;
use std::rc::Rc;

use counterfoil::engine::batch::{Reply, Rule, rule};
use counterfoil::engine::{Code, Error, Opaque, Step, Tx};

use crate::world::World;

/// Runs only once the call's batch has landed, in call order.
type Check = Box<dyn FnOnce(&mut World, Result<Reply, Error>)>;

pub struct Call {
    pub title: String,
    pub rule: Rule,
    pub check: Check,
    /// A scan sees no write of its own batch, so it goes alone.
    pub is_scan: bool,
}

impl Call {
    pub fn new<R: 'static>(
        title: String,
        run: impl Fn(&mut Tx) -> Step<R> + 'static,
        check: impl FnOnce(&mut World, Result<R, Error>) + 'static,
    ) -> Self {
        Self {
            title,
            rule: rule(run),
            check: Box::new(|world, result| {
                check(world, result.map(|reply| *reply.downcast().unwrap()));
            }),
            is_scan: false,
        }
    }

    pub fn scan(self) -> Self {
        Self {
            is_scan: true,
            ..self
        }
    }
}

#[track_caller]
pub fn assert_reply<T: PartialEq + Debug>(found: Result<T, Error>, expected: Result<T, Code>) {
    let message = found.as_ref().err().map(|error| error.message.clone());
    assert_eq!(found.map_err(|error| error.code), expected, "{message:?}");
}

/// Users' values are numbers here, each used once.
pub fn wrap(value: u64) -> Option<Opaque> {
    Some(Rc::new(value))
}

pub fn unwrap(value: &Option<Opaque>) -> u64 {
    *value.as_ref().unwrap().downcast_ref().unwrap()
}
