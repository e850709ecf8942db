//! Extras: values that a format prints, but that do not pick the counter.
//!
//! Even a pure `extras` function is asked for through the runtime, and not called from the rule. It could
//! call back into the store while the runtime is in the middle of a step.

use std::rc::Rc;

use super::parse::Parsed;
use super::pieces::{Piece, print_extra};
use crate::engine::counters::key_value::{GivenKey, is_safe};
use crate::engine::document::Document;
use crate::engine::series::changes::era::Era;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{FoldedText, normalize, quote, without_spaces};
use crate::engine::{Error, Part, Ruling, View};

/// Gives the extras of a document that has no text yet.
pub type ExtrasSource = Rc<dyn Fn(&mut View, &Document) -> Ruling<GivenKey>>;

impl Era {
    /// One value for each of the era's extras, in their order.
    pub(crate) fn clean_extras(
        &self,
        given: &GivenKey,
        locale: &dyn Locale,
    ) -> Result<GivenKey, Error> {
        let mut extras = Vec::new();
        for name in &self.extras {
            let value = match given.iter().find(|(known, _)| known == name) {
                Some((_, Part::Text(text))) => Part::Text(normalize(text, locale)),
                Some((_, number)) => number.clone(),
                None => Part::Text(String::new()),
            };
            if matches!(&value, Part::Text(text) if text.is_empty()) {
                return Err(Error::invalid(format!(
                    "extras.{name} is missing or blank."
                )));
            }
            extras.push((name.clone(), value));
        }
        for piece in &self.format.pieces {
            if let Piece::Extra {
                index,
                width: Some(width),
            } = *piece
                && let Some((name, _)) = extras.get(index)
            {
                let text = print_extra(&extras, index, Some(width));
                if text.chars().count() != width {
                    return Err(Error::invalid(format!(
                        "extras.{name} must be {width} wide, as format says, not {}.",
                        quote(&text)
                    )));
                }
            }
        }
        Ok(extras)
    }

    /// The extras that a text holds. Digits alone become a number, as in a key.
    pub(crate) fn extras_read(&self, parsed: &Parsed) -> GivenKey {
        let mut extras = Vec::new();
        for (extra, name) in self.extras.iter().enumerate() {
            let Some((_, width, text)) = parsed.extras.iter().find(|(index, ..)| *index == extra)
            else {
                continue;
            };
            let number = text.parse().ok().filter(|&number| is_safe(number));
            let mut only = [(name.clone(), Part::Number(number.unwrap_or(0)))];
            if number.is_none() || print_extra(&only, 0, *width) != *text {
                only[0].1 = Part::Text(text.clone());
            }
            let [read] = only;
            extras.push(read);
        }
        extras
    }
}

impl Parsed {
    /// Whether the text holds these extras, however they were typed.
    pub(crate) fn has_extras(&self, extras: &GivenKey, locale: &dyn Locale) -> bool {
        let plain =
            |text: &str| without_spaces(&FoldedText::without_lookalikes(text, locale).folded());
        let is_held = |(index, width, text): &(_, _, String)| {
            plain(text) == plain(&print_extra(extras, *index, *width))
        };
        self.extras.iter().all(is_held)
    }
}
