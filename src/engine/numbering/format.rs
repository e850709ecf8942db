//! Formats: reading one, refusing one that could print two documents alike, and printing.

use super::calendar::{Day, push_padded};
use super::key_value::{list, position};
use super::period::Period;
use super::token::{FiscalStart, TOKENS, Unit};
use super::typed::{Typed, fold, normalize, quote, without_spaces};
use crate::engine::limits::PADDING_WIDTH;
use crate::engine::locale::Locale;
use crate::engine::{Code, Error, Part};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    pub(super) pieces: Vec<Piece>,
    pub(super) fiscal_start: FiscalStart,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    /// `folded` is empty for a literal of spaces alone.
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
    Number {
        width: usize,
    },
}

/// Stands in a signature for the number and for each part of the date.
pub(super) const BLANK: char = '#';

impl Format {
    /// A series' format. With no `source`: the label, the key's values and the number.
    pub fn define(
        source: Option<&str>,
        by: &[String],
        period: Option<Period>,
        fiscal_start: FiscalStart,
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        let Some(source) = source else {
            return Ok(Self::standard(by.len(), period, fiscal_start, locale));
        };
        let refuse = |reason| Error::invalid(format!("format {} {reason}.", quote(source)));
        let pieces = read(&normalize(source, locale), by, locale).map_err(refuse)?;
        for piece in &pieces {
            if let Piece::Field { width, .. } | Piece::Number { width } = *piece
                && width as i64 > PADDING_WIDTH
            {
                let message = format!("format may pad to a width of at most {PADDING_WIDTH}.");
                return Err(Error::new(Code::LimitExceeded, message));
            }
        }
        let format = Self {
            pieces,
            fiscal_start,
        };
        format.check(by, period).map_err(refuse)?;
        Ok(format)
    }

    /// Prints and reads the labels of a period. With no period, every label is empty.
    pub fn label(period: Option<Period>, fiscal_start: FiscalStart, locale: &dyn Locale) -> Self {
        let source = period.map_or("", Period::label_format);
        let pieces = read(source, &[], locale).unwrap_or_default();
        Self {
            pieces,
            fiscal_start,
        }
    }

    pub fn print(&self, values: &[Part], day: Day, number: i64) -> String {
        let mut text = String::with_capacity(32);
        for piece in &self.pieces {
            match *piece {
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

    /// What all texts of a key share, folded. Two keys with one signature would print alike.
    pub fn signature(&self, values: &[Part], locale: &dyn Locale) -> String {
        let mut text = String::with_capacity(32);
        for piece in &self.pieces {
            piece.push_fixed(&mut text, values);
        }
        fold(&text, locale)
    }

    fn standard(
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

    fn check(&self, by: &[String], period: Option<Period>) -> Result<(), String> {
        const ALIKE: &str = "so two counters would print alike";
        let count =
            |test: &dyn Fn(&Piece) -> bool| self.pieces.iter().filter(|piece| test(piece)).count();
        if count(&|piece| matches!(piece, Piece::Number { .. })) != 1 {
            return Err("must hold {n} once".into());
        }
        for (field, name) in by.iter().enumerate() {
            if count(&|piece| matches!(*piece, Piece::Field { index, .. } if index == field)) == 0 {
                return Err(format!("leaves out the key field {{{name}}}, {ALIKE}"));
            }
        }
        for pair in self.pieces.windows(2) {
            if let [Piece::Field { width: 1, .. }, Piece::Field { width: 1, .. }] = pair {
                return Err(format!(
                    "has nothing between two key fields, {ALIKE}, as (1, 11) and (11, 1) do. \
                     Add a separator or a width"
                ));
            }
        }
        let prints = |wanted| {
            count(&|piece| matches!(*piece, Piece::Date { unit, .. } if unit == wanted)) > 0
        };
        match period {
            Some(period) if !period.is_told_by(&prints, self.fiscal_start) => Err(format!(
                "does not tell one {} from another, {ALIKE}. Use the tokens of {}",
                period.name(),
                period.label_format()
            )),
            _ => Ok(()),
        }
    }
}

impl Piece {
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

fn read(source: &str, by: &[String], locale: &dyn Locale) -> Result<Vec<Piece>, String> {
    let unpaired = || String::from("has an unpaired brace. Write {{ or }} to print one");
    let mut pieces = Vec::new();
    let mut text = String::new();
    let mut chars = source.chars().peekable();
    while let Some(next) = chars.next() {
        if !matches!(next, '{' | '}') || chars.next_if_eq(&next).is_some() {
            text.push(next);
            continue;
        }
        let mut name = String::new();
        while let Some(letter) = chars.next_if(|letter| !matches!(letter, '{' | '}')) {
            name.push(letter);
        }
        if next == '}' || chars.next() != Some('}') {
            return Err(unpaired());
        }
        if !text.is_empty() {
            pieces.push(literal(std::mem::take(&mut text), locale));
        }
        pieces.push(token(&name, by)?);
    }
    if !text.is_empty() {
        pieces.push(literal(text, locale));
    }
    Ok(pieces)
}

pub(super) fn literal(text: String, locale: &dyn Locale) -> Piece {
    let folded = Typed::new(&text, locale).chars;
    Piece::Literal { text, folded }
}

fn token(source: &str, by: &[String]) -> Result<Piece, String> {
    let compact = without_spaces(source);
    let (name, width) = compact.split_once(':').unwrap_or((&compact, "1"));
    let fields: Vec<String> = by.iter().map(|field| without_spaces(field)).collect();
    let field = position(&fields, name);
    if name == "n" || field.is_some() {
        let width = match width.parse::<i64>() {
            // One that is too wide is a limit's matter, which `define` reports.
            Ok(width) if width > 0 => width.min(PADDING_WIDTH + 1) as usize,
            _ => {
                return Err(format!(
                    "needs a width from 1 to {PADDING_WIDTH} in {{{source}}}"
                ));
            }
        };
        return Ok(match field {
            Some(index) if name != "n" => Piece::Field { index, width },
            _ => Piece::Number { width },
        });
    }
    match TOKENS.iter().find(|(name, ..)| *name == compact) {
        Some(&(_, unit, width)) => Ok(Piece::Date { unit, width }),
        None => Err(format!(
            "has the unknown token {{{source}}}. The tokens are n, YYYY, YY, MM, DD, Q, GGGG, WW, \
             FY, FYEND and the fields in by {}",
            list(by)
        )),
    }
}
