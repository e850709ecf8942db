//! How a method is declared, and what it is given when it is called.

use std::any::Any;
use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use crate::engine::{Error, Ruling, View};
use crate::platform::task::{Boxed, Returned};
use crate::runtime::Handle;
use crate::runtime::commit::{Access, Joined};

pub struct Method {
    /// The name that the package calls it by, such as "queue.add".
    pub name: &'static str,
    /// The names of the arguments before the options.
    pub parameters: &'static [&'static str],
    pub options: OptionNames,
    pub body: Body,
}

/// The fields that a method takes in its last argument. With `tx` among them, it can join a transaction.
pub enum OptionNames {
    Always(&'static [&'static str]),
    /// Only a plain object counts as options. This is for a method such as `close` that may be used as a
    /// callback, and so be passed an event or an index.
    IfPlain(&'static [&'static str]),
}

pub const NO_OPTIONS: OptionNames = OptionNames::IfPlain(&[]);

/// Every kind of body reads the arguments at once, before the caller can change them.
pub enum Body {
    /// A body that returns or throws, with no promise.
    Now(fn(&Given) -> Returned),
    /// One rule, which builds its own JavaScript reply. The reply is built again each time the rule
    /// reruns, so this does not suit a hot path.
    Rule(Access, fn(&Given) -> Read<Replying>),
    /// A longer task. Like a rule, it is refused on a closed handle, and `close` waits for it.
    Task(fn(&Given) -> Read<Task>),
    /// A task that needs no open handle, and that `close` does not wait for.
    Unguarded(fn(&Given) -> Read<Task>),
}

pub type Replying = Box<dyn Fn(&mut View) -> Ruling<JsValue>>;
pub type Task = Boxed<'static, Returned>;

type Parts<T> = (Rc<Handle>, Rc<T>, Option<Rc<Joined>>);

pub const NOTHING: Returned = Ok(JsValue::UNDEFINED);

/// What methods are called on: a store, a queue, a series, a worker and so on.
#[wasm_bindgen]
#[derive(Clone)]
pub struct Target {
    /// `None` in the root target, which opens and destroys stores.
    pub(crate) handle: Option<Rc<Handle>>,
    subject: Rc<dyn Any>,
}

pub struct Given<'a> {
    pub(crate) method: &'static Method,
    pub(crate) target: &'a Target,
    pub(crate) values: &'a Array,
    pub options: Fields<'a>,
    /// The transaction that `options.tx` names.
    pub joined: Option<Rc<Joined>>,
}

#[wasm_bindgen]
impl Target {
    pub fn root() -> Self {
        Self {
            handle: None,
            subject: Rc::new(()),
        }
    }

    /// Gives a copy to pass as an argument, because passing a `Target` to Rust consumes it.
    pub fn duplicate(&self) -> Self {
        self.clone()
    }
}

impl Target {
    pub(crate) fn of(handle: &Rc<Handle>, subject: impl Any) -> JsValue {
        let (handle, subject) = (Some(handle.clone()), Rc::new(subject));
        Self { handle, subject }.into()
    }

    /// The target of one of the app's objects, if the package's function `unwrap` knows the object.
    pub(crate) fn unwrapped(unwrap: &Function, object: &JsValue) -> Option<Self> {
        let target = unwrap.call1(&JsValue::UNDEFINED, object).ok();
        Self::try_from_js_value(target.filter(JsValue::is_object)?).ok()
    }

    pub(crate) fn is_of_store(&self, handle: &Handle) -> bool {
        let database_name = self.handle.as_ref().map(|own| &own.session.database_name);
        database_name == Some(&handle.session.database_name)
    }

    pub(crate) fn subject<T: Any>(&self) -> Read<Rc<T>> {
        self.subject.clone().downcast().map_err(|_| wrong_target())
    }
}

impl Given<'_> {
    pub fn argument(&self, name: &'static str) -> Argument<'static> {
        let index = self
            .method
            .parameters
            .iter()
            .position(|known| *known == name);
        debug_assert!(
            index.is_some(),
            "a method must declare each of its parameters"
        );
        Argument::new(
            name,
            index.map_or(JsValue::UNDEFINED, |index| self.values.get(index as u32)),
        )
    }

    pub fn handle(&self) -> Read<Rc<Handle>> {
        self.target.handle.clone().ok_or_else(wrong_target)
    }

    pub fn subject<T: Any>(&self) -> Read<Rc<T>> {
        self.target.subject()
    }

    /// The `Target` of one of the app's objects, such as a chain that it passes as an option. The
    /// parameter `unwrapper` is the package's function that gives such an object's `Target`. Anything
    /// that is not of this store is refused with what it `must_be`.
    pub(crate) fn target_in(
        &self,
        object: &Argument,
        unwrapper: &'static str,
        must_be: &str,
    ) -> Read<Target> {
        let (handle, unwrap) = (self.handle()?, self.argument(unwrapper).function()?);
        let target = Target::unwrapped(&unwrap, &object.value);
        let target = target.filter(|target| target.is_of_store(&handle));
        target.ok_or_else(|| object.must_be(must_be))
    }

    /// The handle, the method's subject and the joined transaction, which most tasks need.
    pub fn parts<T: Any>(&self) -> Read<Parts<T>> {
        Ok((self.handle()?, self.subject()?, self.joined.clone()))
    }
}

pub fn rule(rule: impl Fn(&mut View) -> Ruling<JsValue> + 'static) -> Read<Replying> {
    Ok(Box::new(rule))
}

pub fn task(task: impl Future<Output = Returned> + 'static) -> Read<Task> {
    Ok(Box::pin(task))
}

fn wrong_target() -> Error {
    Error::invalid("The method was called on a handle of another kind.")
}
