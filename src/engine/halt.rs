//! A halt: while it lasts, nothing in the store draws a number or adds a link.

use super::{Ruling, View, header};

/// For every rule that is about to draw a number or add a link.
pub fn check(view: &mut View) -> Ruling<()> {
    header::get(view).map(drop)
}
