//! A format's pieces, and how they print.

use super::template::read;
use super::token::{FiscalStart, MONTH_NAMES, NAMED, Unit};
use crate::engine::Part;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{FoldedText, fold};
use crate::engine::time::calendar::{Day, push_padded};
use crate::engine::time::period::Period;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) fiscal_start: FiscalStart,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    /// Text that is printed as it stands. `folded` is empty for a literal of spaces alone.
    Literal {
        text: String,
        folded: Vec<char>,
    },
    Date {
        unit: Unit,
        width: usize,
    },
    Field {
        index: usize,
        width: usize,
    },
    /// An extra. With a width, it is exactly that wide.
    Extra {
        index: usize,
        width: Option<usize>,
    },
    Number {
        width: usize,
    },
}

/// Stands in a signature for the number, for each extra and for each part of the date.
pub(crate) const BLANK: char = '#';

impl Format {
    /// Prints and reads the labels of a period. With no period, every label is empty.
    pub fn label(period: Option<Period>, fiscal_start: FiscalStart, locale: &dyn Locale) -> Self {
        let source = period.map_or("", Period::label_format);
        let pieces = read(source, &[], &[], locale).unwrap_or_default();
        Self {
            pieces,
            fiscal_start,
        }
    }

    pub fn print(&self, values: &[Part], day: Day, number: i64) -> String {
        self.print_with(values, &[], day, number)
    }

    pub(crate) fn print_with(
        &self,
        values: &[Part],
        extras: &[(String, Part)],
        day: Day,
        number: i64,
    ) -> String {
        let mut text = String::with_capacity(32);
        for piece in &self.pieces {
            match *piece {
                Piece::Date { width: NAMED, .. } => {
                    text.push_str(MONTH_NAMES[day.civil().month as usize - 1]);
                }
                Piece::Extra { index, width } => text.push_str(&print_extra(extras, index, width)),
                Piece::Date { unit, width } => {
                    // A year of two digits drops its century, and nothing else reaches 100.
                    let value = unit.of(day, self.fiscal_start);
                    push_padded(
                        &mut text,
                        if width == 2 { value % 100 } else { value }.into(),
                        width,
                    );
                }
                Piece::Number { width } => push_padded(&mut text, number, width),
                _ => piece.push_fixed(&mut text, values),
            }
        }
        text
    }

    /// A key's signature: the format printed with the key's values and with `BLANK` for everything
    /// that varies, and then folded. Two keys with the same signature would print the same texts.
    pub fn signature(&self, values: &[Part], locale: &dyn Locale) -> String {
        let mut text = String::with_capacity(32);
        for piece in &self.pieces {
            piece.push_fixed(&mut text, values);
        }
        fold(&text, locale)
    }

    /// One value of a key as the format first prints it, folded. Two values that a series treats as
    /// one give the same result.
    pub(crate) fn fold_value(&self, field: usize, values: &[Part], locale: &dyn Locale) -> String {
        let mut text = String::new();
        let is_field =
            |piece: &&Piece| matches!(piece, Piece::Field { index, .. } if *index == field);
        if let Some(piece) = self.pieces.iter().find(is_field) {
            piece.push_fixed(&mut text, values);
        }
        fold(&text, locale)
    }

    pub(crate) fn standard(
        fields: usize,
        period: Option<Period>,
        fiscal_start: FiscalStart,
        locale: &dyn Locale,
    ) -> Self {
        let mut format = Self::label(period, fiscal_start, locale);
        let fields = (0..fields).map(|index| Piece::Field { index, width: 1 });
        for piece in fields.chain([Piece::Number { width: 1 }]) {
            if !format.pieces.is_empty() {
                format.pieces.push(literal("-".into(), locale));
            }
            format.pieces.push(piece);
        }
        format
    }
}

impl Piece {
    /// Whether this is {M} or {D}, which take one digit or two.
    pub(crate) fn is_unpadded_date(&self) -> bool {
        matches!(
            self,
            Self::Date {
                unit: Unit::Month | Unit::Day,
                width: 1
            }
        )
    }

    fn push_fixed(&self, text: &mut String, values: &[Part]) {
        match self {
            Self::Literal { text: literal, .. } => text.push_str(literal),
            Self::Field { index, width } => {
                let value = values.get(*index).map(Part::to_string).unwrap_or_default();
                for _ in value.chars().count()..*width {
                    text.push('0');
                }
                text.push_str(&value);
            }
            _ => text.push(BLANK),
        }
    }
}

/// Prints an extra. Only a number is padded to its width, since a zero in front would change a text.
pub(crate) fn print_extra(extras: &[(String, Part)], index: usize, width: Option<usize>) -> String {
    let mut text = String::new();
    match extras.get(index) {
        Some((_, Part::Number(number @ 0..))) => {
            push_padded(&mut text, *number, width.unwrap_or(1))
        }
        Some((_, value)) => text = format!("{value}"),
        None => {}
    }
    text
}

pub(crate) fn literal(text: String, locale: &dyn Locale) -> Piece {
    let folded = FoldedText::new(&text, locale).chars;
    Piece::Literal { text, folded }
}
