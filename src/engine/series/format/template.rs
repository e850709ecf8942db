//! Reads the option `format`, and refuses one that could print two documents alike.

use super::pieces::{Format, Piece, literal};
use super::token::{FiscalStart, NAMED, TOKENS};
use crate::engine::counters::key_value::{list, position};
use crate::engine::limits::PADDING_WIDTH;
use crate::engine::series::options::SeriesOptions;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{normalize, quote, without_spaces};
use crate::engine::{Code, Error};

const ALIKE: &str = "so two counters would print alike";

impl Format {
    /// Reads a series' format. The default prints the period's label, the key's values and the
    /// number.
    pub fn define(
        options: &SeriesOptions,
        fiscal_start: FiscalStart,
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        let (by, extras) = (&options.by, &options.extras);
        let Some(source) = &options.format else {
            return match extras.is_empty() {
                true => Ok(Self::standard(
                    by.len(),
                    options.period,
                    fiscal_start,
                    locale,
                )),
                false => Err(Error::invalid("extras need a format that prints them.")),
            };
        };
        let refuse = |reason| Error::invalid(format!("format {} {reason}.", quote(source)));
        let pieces = read(&normalize(source, locale), by, extras, locale).map_err(refuse)?;
        for piece in &pieces {
            if let Piece::Field { width, .. }
            | Piece::Number { width }
            | Piece::Extra {
                width: Some(width), ..
            } = *piece
                && width as i64 > PADDING_WIDTH
            {
                return Err(Error::new(
                    Code::LimitExceeded,
                    format!("format may pad to a width of at most {PADDING_WIDTH}."),
                ));
            }
        }
        let format = Self {
            pieces,
            fiscal_start,
        };
        format.check_contents(options).map_err(refuse)?;
        format.check_neighbours().map_err(refuse)?;
        Ok(format)
    }

    fn check_contents(&self, options: &SeriesOptions) -> Result<(), String> {
        let count =
            |test: &dyn Fn(&Piece) -> bool| self.pieces.iter().filter(|piece| test(piece)).count();
        if count(&|piece| matches!(piece, Piece::Number { .. })) != 1 {
            return Err("must hold {n} once".into());
        }
        for (field, name) in options.by.iter().enumerate() {
            if count(&|piece| matches!(*piece, Piece::Field { index, .. } if index == field)) == 0 {
                return Err(format!("leaves out the key field {{{name}}}, {ALIKE}"));
            }
        }
        for (extra, name) in options.extras.iter().enumerate() {
            if count(&|piece| matches!(*piece, Piece::Extra { index, .. } if index == extra)) == 0 {
                return Err(format!("leaves out the extra {{{name}}}"));
            }
        }
        let prints = |wanted| {
            count(&|piece| matches!(*piece, Piece::Date { unit, .. } if unit == wanted)) > 0
        };
        match options.period {
            Some(period) if !period.is_told_by(&prints, self.fiscal_start) => Err(format!(
                "does not tell one {} from another, {ALIKE}. Use the tokens of {}",
                period.name(),
                period.label_format()
            )),
            _ => Ok(()),
        }
    }

    fn check_neighbours(&self) -> Result<(), String> {
        let has_no_width = |piece: &Piece| {
            matches!(
                piece,
                Piece::Field { width: 1, .. } | Piece::Extra { width: None, .. }
            )
        };
        if self
            .pieces
            .windows(2)
            .any(|pair| pair.iter().all(has_no_width))
        {
            return Err(format!(
                "has nothing between two key fields or extras, {ALIKE}, as (1, 11) and (11, 1) do. \
                 Add a separator or a width"
            ));
        }
        // In an unbroken run of digits that holds {M} or {D}, no other piece may vary in width.
        // Otherwise a text could parse back in January, with a one-digit month, but not in November.
        for run in self.pieces.split(Piece::parts_digits) {
            let varying = run.iter().filter(|piece| piece.varies_in_width());
            if varying.count() > 1 && run.iter().any(Piece::is_unpadded_date) {
                return Err(
                    "lets {M} or {D} run into other digits, which on some dates could be \
                            read in two ways. Add a separator, or use {MM} or {DD}"
                        .into(),
                );
            }
        }
        Ok(())
    }
}

impl Piece {
    fn parts_digits(&self) -> bool {
        match self {
            // A literal of digits does not separate its neighbours, even with spaces beside the
            // digits, since a typed text may leave those spaces out.
            Self::Literal { folded, .. } => {
                folded.is_empty() || !folded.iter().all(char::is_ascii_digit)
            }
            _ => matches!(self, Self::Date { width: NAMED, .. }),
        }
    }

    fn varies_in_width(&self) -> bool {
        self.is_unpadded_date()
            || matches!(
                self,
                Self::Field { .. } | Self::Number { .. } | Self::Extra { width: None, .. }
            )
    }
}

pub(crate) fn read(
    source: &str,
    by: &[String],
    extras: &[String],
    locale: &dyn Locale,
) -> Result<Vec<Piece>, String> {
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
        pieces.push(token(&name, by, extras)?);
    }
    if !text.is_empty() {
        pieces.push(literal(text, locale));
    }
    Ok(pieces)
}

fn token(source: &str, by: &[String], extras: &[String]) -> Result<Piece, String> {
    let compact = without_spaces(source);
    let (name, width) = compact.split_once(':').unwrap_or((&compact, "1"));
    let fields: Vec<String> = by
        .iter()
        .chain(extras)
        .map(|field| without_spaces(field))
        .collect();
    let field = position(&fields, name);
    if name == "n" || field.is_some() {
        let width = match width.parse::<i64>() {
            // `define` refuses a width that is too large, with LIMIT_EXCEEDED.
            Ok(width) if width > 0 => width.min(PADDING_WIDTH + 1) as usize,
            _ => {
                return Err(format!(
                    "needs a width from 1 to {PADDING_WIDTH} in {{{source}}}"
                ));
            }
        };
        return Ok(match field.filter(|_| name != "n") {
            Some(index) if index < by.len() => Piece::Field { index, width },
            Some(index) => Piece::Extra {
                index: index - by.len(),
                width: (name != compact).then_some(width),
            },
            None => Piece::Number { width },
        });
    }
    match TOKENS.iter().find(|(name, ..)| *name == compact) {
        Some(&(_, unit, width)) => Ok(Piece::Date { unit, width }),
        None => Err(format!(
            "has the unknown token {{{source}}}. The tokens are n, YYYY, YY, MM, M, MMM, DD, D, Q, \
             GGGG, WW, FY, FYEND, FQ and the fields in by and extras {}",
            list(&fields)
        )),
    }
}
