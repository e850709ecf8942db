//! Text as people type it, reduced to a form in which letter case and stray spaces do not count.
//!
//! Records are keyed by trimmed and folded texts, so these rules are part of the stored format.

use std::fmt;

use super::lookalikes::usual_form;
use super::spaces::is_space;
pub use super::spaces::trim;
use crate::engine::store::locale::Locale;

const QUOTED_LENGTH: usize = 100;

/// A text in upper case, with a space only between two words. It remembers what was typed.
pub struct FoldedText {
    pub(crate) chars: Vec<char>,
    /// Where each of `chars` begins in `source`.
    offsets: Vec<usize>,
    source: String,
}

impl FoldedText {
    pub fn new(text: &str, locale: &dyn Locale) -> Self {
        Self::mapped(Some, text, locale)
    }

    /// Like `new`, with each lookalike in its usual form. `original` still gives what was typed.
    pub(crate) fn without_lookalikes(text: &str, locale: &dyn Locale) -> Self {
        Self::mapped(usual_form, text, locale)
    }

    fn mapped(map: fn(char) -> Option<char>, text: &str, locale: &dyn Locale) -> Self {
        let source = normalize(text, locale);
        let mut chars = Vec::with_capacity(source.len());
        let mut offsets = Vec::with_capacity(source.len());
        let mut space_at = None;
        for (offset, typed) in source.char_indices() {
            let Some(typed) = map(typed) else { continue };
            if is_space(typed) {
                space_at = space_at.or(Some(offset));
                continue;
            }
            let folded = match typed {
                // Word processors put these in place of a hyphen.
                '\u{2010}'..='\u{2014}' | '\u{2212}' => '-',
                _ if typed.is_ascii() => typed.to_ascii_uppercase(),
                _ => locale.upper_case(typed),
            };
            if let Some(space_at) = space_at.take()
                && is_word(chars.last())
                && is_word(Some(&folded))
            {
                chars.push(' ');
                offsets.push(space_at);
            }
            chars.push(folded);
            offsets.push(offset);
        }
        Self {
            chars,
            offsets,
            source,
        }
    }

    pub fn folded(&self) -> String {
        self.chars.iter().collect()
    }

    /// What was typed for `chars[start..end]`, in its own letter case.
    pub(crate) fn original(&self, start: usize, end: usize) -> &str {
        let offset = |index| {
            self.offsets
                .get(index)
                .copied()
                .unwrap_or(self.source.len())
        };
        trim(
            self.source
                .get(offset(start)..offset(end))
                .unwrap_or_default(),
        )
    }
}

pub fn fold(text: &str, locale: &dyn Locale) -> String {
    FoldedText::new(text, locale).folded()
}

pub fn without_spaces(text: &str) -> String {
    text.chars().filter(|&typed| !is_space(typed)).collect()
}

/// The text trimmed, and in Unicode's form NFC.
pub fn normalize(text: &str, locale: &dyn Locale) -> String {
    match trim(text) {
        text if text.is_ascii() => text.into(),
        text => locale.normalize(text),
    }
}

/// Shows a text in quotes, cut short so that a long input cannot swamp a message.
pub fn quote(text: &str) -> Quoted<'_> {
    Quoted(text)
}

pub struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shown: String = self.0.chars().take(QUOTED_LENGTH).collect();
        let cut = if shown.len() < self.0.len() {
            "…"
        } else {
            ""
        };
        write!(formatter, "\"{shown}{cut}\"")
    }
}

pub(crate) fn is_word(folded: Option<&char>) -> bool {
    folded.is_some_and(|folded| !folded.is_ascii_punctuation())
}
