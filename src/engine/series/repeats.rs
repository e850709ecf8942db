//! An issue whose `ref` is known: a replay of the first document, or a conflict with it.

use std::rc::Rc;

use super::definition::Series;
use super::issue::Issue;
use super::records::{Address, Found};
use crate::engine::chain::fetch_link_values;
use crate::engine::counters::device;
use crate::engine::document::{Corrections, Personal};
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Opaque, Ruling, View};

/// Compares a call's data with stored data, which the engine cannot look into. It takes the view
/// because reading a Blob stops the rule, as a question to the app does.
#[derive(Clone)]
pub struct SameData(pub Rc<Comparison>);

type Comparison = dyn Fn(&mut View, &Opaque, &Opaque) -> Ruling<bool>;

/// By default, two values match only if they are the same object. A caller that forgets to supply a
/// comparison then gets a conflict, rather than losing a sale as a false repeat.
impl Default for SameData {
    fn default() -> Self {
        Self(Rc::new(|_, given, stored| Ok(Rc::ptr_eq(given, stored))))
    }
}

impl SameData {
    /// Whether a call with the data `given` repeats the call that stored `stored`. A call that gives
    /// no data always counts as a repeat.
    pub(crate) fn is_repeat(
        &self,
        view: &mut View,
        given: &Option<Opaque>,
        stored: &Option<Opaque>,
    ) -> Ruling<bool> {
        match (given, stored) {
            (None, _) => Ok(true),
            (Some(_), None) => Ok(false),
            (Some(given), Some(stored)) => (self.0)(view, given, stored),
        }
    }
}

impl Found {
    /// The first document of a ref, if `error` is the conflict of a repeat with other data.
    pub fn in_conflict(error: &Error) -> Option<&Self> {
        error.cause.as_ref()?.downcast_ref()
    }
}

impl Series {
    /// The document at `address`, which the call's ref names, if the call is a true repeat of it.
    pub(super) fn replay(&self, view: &mut View, call: &Issue, address: &Address) -> Ruling<Found> {
        let conflict = |fate: &str, existing: Option<Opaque>| {
            let message = format!(
                "ref {} belongs to number {} of the {}, which {fate}.",
                quote(call.reference.as_deref().unwrap_or_default()),
                address.number,
                self.describe(&address.place)
            );
            Err(Error::with_cause(Code::Conflict, message, existing).into())
        };
        let key = device::key_of_repeat(view, &self.options.by, &call.key)?;
        if !device::fits(&key, &address.place.key) {
            return conflict("has another key", None);
        }
        let Some((mut found, _)) = self.read(view, address)? else {
            return conflict("has been pruned", None);
        };
        fetch_link_values(view, &mut [&mut found].into_iter())?;
        // The call counts as a repeat without a comparison, because an amended or erased document
        // no longer holds the data that it was issued with.
        if found.document.corrections != Corrections::default()
            || matches!(found.personal, Personal::Erased(_))
        {
            return Ok(found);
        }
        let (same, personal) = (&call.same_data, found.personal.value().cloned());
        let fate = if !same.is_repeat(view, &call.data, &found.data)? {
            "has other data. Another document needs a ref of its own"
        } else if !same.is_repeat(view, &call.personal, &personal)? {
            "has another personal part. Amend it, or give another document a ref of its own"
        } else {
            return Ok(found);
        };
        conflict(fate, Some(Rc::new(found)))
    }
}
