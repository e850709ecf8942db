//! Parses a printed text back into its key, date, extras and number. A format parses each text in only
//! one way, and `issue` refuses a text that does not parse back to its own document. So no two
//! documents can share a text.

use super::pieces::{BLANK, Format, Piece, literal};
use super::token::{FIRST_SHORT_YEAR, MONTH_NAMES, NAMED, Reading};
use crate::engine::limits::{MAX_SAFE_INTEGER, PADDING_WIDTH};
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{FoldedText, fold, is_word, without_spaces};
use crate::engine::time::calendar::Day;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parsed {
    /// See [`Format::signature`].
    pub signature: String,
    /// Each key field's index in `by`, and its text as typed, without padding.
    pub fields: Vec<(usize, String)>,
    /// Each extra's place in `extras`, its width, and its text as typed.
    pub extras: Vec<(usize, Option<usize>, String)>,
    pub date: Reading,
    pub number: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// Key fields match as few characters as they can, and the number as many digits as it can.
    Exact,
    /// Like `Exact`, and the number may have any padding.
    AnyPadding,
    /// Like `AnyPadding`, but key fields match as many characters as they can.
    LongFields,
}

impl Format {
    /// Reads a text exactly as it would be printed, apart from letter case and the spaces between
    /// pieces.
    pub fn parse(&self, text: &str, locale: &dyn Locale) -> Option<Parsed> {
        self.read(&FoldedText::new(text, locale), Manner::Exact, locale)
    }

    /// Like `parse`, and failing that with any padding and with spaces anywhere.
    pub fn parse_typed(&self, text: &str, locale: &dyn Locale) -> Option<Parsed> {
        self.read_loosely(FoldedText::new, text, locale)
    }

    /// Like `parse_typed`, with digits of any script, full-width forms and invisible marks, in the
    /// text or in the format. Key values stay as they were typed.
    pub(crate) fn parse_with_lookalikes(&self, text: &str, locale: &dyn Locale) -> Option<Parsed> {
        let mut format = self.clone();
        for piece in &mut format.pieces {
            if let Piece::Literal { text, folded } = piece {
                *folded = FoldedText::without_lookalikes(text, locale).chars;
            }
        }
        format.read_loosely(FoldedText::without_lookalikes, text, locale)
    }

    pub(crate) fn parse_any(&self, text: &str, locale: &dyn Locale) -> Option<Parsed> {
        self.parse_typed(text, locale)
            .or_else(|| self.parse_with_lookalikes(text, locale))
    }

    /// The first day that fits a text, however it was typed.
    pub(crate) fn first_day_read(&self, text: &str, locale: &dyn Locale) -> Option<Day> {
        (self.parse_any(text, locale)?.date).first_day(self.fiscal_start, Day::LAST)
    }

    /// Whether a signature splits into key values in one way only.
    pub(crate) fn has_one_split(&self, signature: &str, locale: &dyn Locale) -> bool {
        let mut format = self.clone();
        for piece in &mut format.pieces {
            if let Piece::Date { .. } | Piece::Extra { .. } | Piece::Number { .. } = piece {
                *piece = literal(BLANK.into(), locale);
            }
        }
        let parsed = format.parse(signature, locale);
        parsed.is_some_and(|parsed| !format.splits_otherwise(signature, &parsed, locale))
    }

    fn read_loosely(
        &self,
        fold: fn(&str, &dyn Locale) -> FoldedText,
        text: &str,
        locale: &dyn Locale,
    ) -> Option<Parsed> {
        let typed = fold(text, locale);
        let compact = fold(&without_spaces(text), locale);
        let attempts = [
            (&typed, Manner::Exact),
            (&compact, Manner::Exact),
            (&typed, Manner::AnyPadding),
        ];
        attempts
            .iter()
            .find_map(|&(typed, manner)| self.read(typed, manner, locale))
    }

    /// Whether a value holds a separator, so that the text could be split into another key.
    pub fn splits_otherwise(&self, text: &str, parsed: &Parsed, locale: &dyn Locale) -> bool {
        parsed.fields.len() > 1
            && self
                .read(&FoldedText::new(text, locale), Manner::LongFields, locale)
                .is_some_and(|other| {
                    other.signature == parsed.signature && other.fields != parsed.fields
                })
    }

    fn read(&self, typed: &FoldedText, manner: Manner, locale: &dyn Locale) -> Option<Parsed> {
        let mut matcher = Matcher {
            pieces: &self.pieces,
            chars: &typed.chars,
            manner,
            spans: vec![(0, 0); self.pieces.len()],
            tried: vec![false; self.pieces.len() * (typed.chars.len() + 1)],
        };
        matcher.matches(0, 0).then_some(())?;
        let mut signature = String::with_capacity(32);
        let (mut fields, mut date, mut number) = (Vec::new(), Reading::default(), 0);
        let mut extras = Vec::new();
        for (piece, &(start, end)) in self.pieces.iter().zip(&matcher.spans) {
            let chars = typed.chars.get(start..end)?;
            match *piece {
                Piece::Literal { ref text, .. } => signature.push_str(text),
                Piece::Field { index, width } => {
                    let original = typed.original(start, end);
                    signature.push_str(original);
                    fields.push((index, without_padding(original, width).into()));
                }
                Piece::Extra { index, width } => {
                    signature.push(BLANK);
                    extras.push((index, width, typed.original(start, end).into()));
                }
                Piece::Date { unit, width } => {
                    signature.push(BLANK);
                    let mut value = month_named(chars).or(value_of(chars))? as i32;
                    if width == 2 && unit.is_year() {
                        value = FIRST_SHORT_YEAR + (value - FIRST_SHORT_YEAR).rem_euclid(100);
                    }
                    date.0.push((unit, value));
                }
                Piece::Number { .. } => {
                    signature.push(BLANK);
                    number = value_of(chars)?;
                }
            }
        }
        let signature = fold(&signature, locale);
        Some(Parsed {
            signature,
            fields,
            extras,
            date,
            number,
        })
    }
}

struct Matcher<'a> {
    pieces: &'a [Piece],
    chars: &'a [char],
    manner: Manner,
    spans: Vec<(usize, usize)>,
    /// Which pieces have been tried at which places. Each is tried once, so no text takes exponential
    /// time.
    tried: Vec<bool>,
}

impl Matcher<'_> {
    /// Whether the pieces from `index` on match the text from `at` to its end.
    fn matches(&mut self, index: usize, at: usize) -> bool {
        let (chars, length) = (self.chars, self.chars.len());
        let Some(piece) = self.pieces.get(index) else {
            return at == length;
        };
        match self.tried.get_mut(index * (length + 1) + at) {
            Some(tried) if !*tried => *tried = true,
            _ => return false,
        }
        let start = at + usize::from(chars.get(at) == Some(&' '));
        let rest = chars.get(start..).unwrap_or_default();
        let before = chars.get(start.wrapping_sub(1));
        let digits = |most| {
            rest.iter()
                .take(most)
                .take_while(|next| next.is_ascii_digit())
                .count()
        };
        let take = |this: &mut Self, count: usize| {
            if let Some(span) = this.spans.get_mut(index) {
                *span = (start, start + count);
            }
            this.matches(index + 1, start + count)
        };
        match *piece {
            // A separator that is only spaces may be missing from the text, but only where the end of
            // the previous piece is clear without it.
            Piece::Literal { ref folded, .. } if folded.is_empty() => {
                let is_parted = start > at || !is_word(before) || !is_word(rest.first());
                let has_ended = matches!(self.previous(index), Some(Piece::Date { .. }))
                    && !self.pieces.iter().any(Piece::is_unpadded_date);
                (is_parted || has_ended) && take(self, 0)
            }
            Piece::Literal { ref folded, .. } => {
                rest.starts_with(folded) && take(self, folded.len())
            }
            Piece::Date { width: NAMED, .. } => month_named(rest).is_some() && take(self, NAMED),
            Piece::Date { .. } if piece.is_unpadded_date() => {
                let is_padded = rest.first() == Some(&'0');
                (!is_padded || self.manner != Manner::Exact)
                    && (1..=digits(2)).rev().any(|count| take(self, count))
            }
            Piece::Date { width, .. } => digits(width) == width && take(self, width),
            Piece::Extra {
                width: Some(width), ..
            } => width <= rest.len() && take(self, width),
            Piece::Extra { .. } => (1..=rest.len()).any(|count| take(self, count)),
            Piece::Field { width, .. } if self.manner == Manner::LongFields => {
                (width..=rest.len()).rev().any(|count| take(self, count))
            }
            Piece::Field { width, .. } => (width..=rest.len()).any(|count| take(self, count)),
            Piece::Number { width } => {
                // After a value that ends in a digit, only the padding tells where the number begins.
                let follows_digit = before.is_some_and(char::is_ascii_digit);
                let any_padding = self.manner != Manner::Exact
                    && !(follows_digit
                        && matches!(
                            self.previous(index),
                            Some(Piece::Field { .. } | Piece::Extra { width: None, .. })
                        ));
                (1..=digits(PADDING_WIDTH as usize)).rev().any(|count| {
                    let as_printed = count == width || count > width && rest.first() != Some(&'0');
                    (as_printed || any_padding)
                        && rest.get(..count).and_then(value_of).is_some()
                        && take(self, count)
                })
            }
        }
    }

    fn previous(&self, index: usize) -> Option<&Piece> {
        self.pieces.get(index.wrapping_sub(1))
    }
}

/// The month whose name `chars` begin with.
fn month_named(chars: &[char]) -> Option<i64> {
    let is_named = |name: &&str| name.chars().eq(chars.iter().take(NAMED).copied());
    Some(MONTH_NAMES.iter().position(is_named)? as i64 + 1)
}

fn value_of(digits: &[char]) -> Option<i64> {
    digits.iter().try_fold(0, |value: i64, digit| {
        let value = value * 10 + i64::from(digit.to_digit(10)?);
        (value <= MAX_SAFE_INTEGER).then_some(value)
    })
}

fn without_padding(text: &str, width: usize) -> &str {
    let mut value = text;
    if text.chars().count() == width {
        while let Some(rest) = value.strip_prefix('0').filter(|rest| !rest.is_empty()) {
            value = rest;
        }
    }
    value
}
