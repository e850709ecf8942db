//! The app's values, and errors between it and the runtime.

use std::rc::Rc;

use super::task::Promise;
use crate::engine::series::Range;
use crate::engine::{Error, Opaque};

#[derive(Clone, Debug)]
pub enum Value {
    Undefined,
    /// The only kind that can be stored.
    Number(u64),
    Text(String),
    Range(Range),
    Error(Error),
    Promise(Promise),
}

impl From<Error> for Value {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

pub mod value {
    use super::{Error, Opaque, Rc, Value};

    pub fn copy(value: &Value, name: &dyn Fn() -> String) -> Result<Option<Opaque>, Error> {
        match value {
            Value::Undefined => Ok(None),
            Value::Number(number) => Ok(Some(Rc::new(*number))),
            _ => Err(Error::invalid(format!("{} cannot be stored.", name()))),
        }
    }
}

pub mod error {
    use super::{Error, Rc, Value};
    use crate::engine::Code;
    use crate::engine::queue::Failure;

    pub fn caused(code: Code, message: &str, thrown: Value) -> Error {
        Error::with_cause(code, message.into(), Some(Rc::new(thrown)))
    }

    pub fn failure(thrown: &Value) -> Failure {
        let (name, message) = match thrown {
            Value::Error(error) => (error.code.as_str().into(), error.message.clone()),
            other => (format!("{other:?}"), String::new()),
        };
        Failure { name, message }
    }
}
