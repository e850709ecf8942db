//! A call that is one rule, with the check of its reply.

use std::cell::Cell;
use std::fmt::Debug;
use std::rc::Rc;

use counterfoil::engine::series::SameData;
use counterfoil::engine::store::cohort::{Reply, Rule, rule};
use counterfoil::engine::{Code, Error, Opaque, Ruling, View};
use counterfoil::runtime::commit::{self, Access, Operation};

use crate::world::World;

/// Runs only once the call has landed, in the order of commits.
type Check = Box<dyn FnOnce(&mut World, Result<Reply, Error>)>;
/// Lets the runtime copy a reply of any type.
pub type Shared = Rc<Cell<Option<Reply>>>;

pub struct Call {
    pub title: String,
    pub access: Access,
    rule: Rule,
    pub check: Cell<Option<Check>>,
}

impl Call {
    pub fn new<R: 'static>(
        title: String,
        run: impl Fn(&mut View) -> Ruling<R> + 'static,
        check: impl FnOnce(&mut World, Result<R, Error>) + 'static,
    ) -> Self {
        let check: Check =
            Box::new(|world, result| check(world, result.map(|reply| *reply.downcast().unwrap())));
        Self {
            title,
            access: Access::Write,
            rule: rule(run),
            check: Cell::new(Some(check)),
        }
    }

    pub fn with(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub fn for_runtime(self) -> commit::Call<Shared> {
        commit::Call::of("simulated call", self.access, self)
    }
}

impl Operation for Call {
    type Reply = Shared;

    fn decide(&self, view: &mut View) -> Ruling<Shared> {
        Ok(Rc::new(Cell::new(Some((self.rule)(view)?))))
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

/// No value, as an erased document has, is `u64::MAX`.
pub fn unwrap(value: &Option<Opaque>) -> u64 {
    value
        .as_ref()
        .map_or(u64::MAX, |value| *value.downcast_ref().unwrap())
}

/// No two calls have one value, so two in three pairs of values count as the same data.
pub fn is_same_data(given: u64, stored: u64) -> bool {
    given == stored || !(given ^ stored).is_multiple_of(3)
}

pub fn same_data() -> SameData {
    SameData(Rc::new(|_, given, stored| {
        let [given, stored] = [given, stored].map(|value| *value.downcast_ref().unwrap());
        Ok(is_same_data(given, stored))
    }))
}
