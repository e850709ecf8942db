//! The tie: what every rule must know of a store that has a head office. It is an addition of the
//! header, so reading it costs no request.

use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::{Code, Error, Ruling, View, halt};

#[derive(Clone, Debug)]
pub struct Tie {
    /// The key field that holds the device's number.
    pub field: String,
    /// The latest number that the server gave this store.
    pub device: i64,
    pub standing: Standing,
    /// The app's version at the latest `connect`. A handle from a plain `open` writes with it.
    pub version: i64,
}

codec! { struct Tie { field, device, standing, version } }

/// Whether the store may draw under its device number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Numbered,
    /// Another store may be using the number, so this one waits for a new one.
    Unnumbered,
    Retired,
}

codec! { enum Standing { 0 => Numbered, 1 => Unnumbered, 2 => Retired } }

/// `None` for a store that has never had a device number.
pub fn get(view: &mut View) -> Ruling<Option<Tie>> {
    let key = header::key();
    Ok(view.additions::<Header>(key)?.get(Feature::TIE, key)?)
}

pub fn put(view: &mut View, tie: &Tie) -> Ruling<()> {
    view.set_addition::<Header>(header::key(), Feature::TIE, Some(tie))
}

/// The tie of a store that is about to draw a number or add a link. Gives `None` for a store with no head
/// office, and fails if the store has no device number that is safe to use.
pub fn for_drawing(view: &mut View) -> Ruling<Option<Tie>> {
    let tie = get(view)?;
    match tie.as_ref().map(|tie| tie.standing) {
        None if view.app_version().is_none() => Ok(None),
        Some(Standing::Numbered) => Ok(tie),
        Some(Standing::Retired) => Err(Error::new(Code::Halted, RETIRED).into()),
        None | Some(Standing::Unnumbered) => {
            // A restored or rolled-back store says that it is halted, as it does with no head office.
            halt::refuse_if_halted(view)?;
            Err(unregistered().into())
        }
    }
}

pub fn is_waiting_for_number(view: &mut View) -> Ruling<bool> {
    Ok(get(view)?.is_some_and(|tie| tie.standing == Standing::Unnumbered))
}

pub(super) const RETIRED: &str = "Head office has retired this device.";

pub fn unregistered() -> Error {
    let message = "This store is new, wiped or a copy, so it needs a device number from head office \
                   before it can draw numbers. Go online, and sign in.";
    Error::new(Code::Unregistered, message)
}
