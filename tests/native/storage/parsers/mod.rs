//! What must hold of each parser, whatever its input. `storage/fuzz.rs` checks it on seeded
//! mutations, and `tests/fuzz` under libFuzzer.

pub mod cells;
pub mod encodings;
mod later_questions;
pub mod records;
pub mod texts;

use counterfoil::engine::{Code, Error};

/// Panics for a fault, and otherwise tells whether the input was accepted.
type Check = Box<dyn Fn(&[u8]) -> bool>;

/// One use of a parser, with a good input to start from.
pub struct Case {
    name: String,
    pub seed: Vec<u8>,
    check: Check,
}

impl Case {
    fn of_bytes(name: &str, seed: &[u8], check: impl Fn(&[u8]) -> bool + 'static) -> Self {
        Self {
            name: name.into(),
            seed: seed.into(),
            check: Box::new(check),
        }
    }

    fn of_text(name: &str, seed: &str, check: impl Fn(&str) -> bool + 'static) -> Self {
        Self::of_bytes(name, seed.as_bytes(), move |bytes| {
            check(&String::from_utf8_lossy(bytes))
        })
    }

    pub fn accepts(&self, input: &[u8]) -> bool {
        (self.check)(input)
    }

    pub fn failure(&self, input: &[u8]) -> String {
        format!("{} failed on b\"{}\"", self.name, input.escape_ascii())
    }
}

/// The cases of one of the targets of `npm run fuzz`.
pub fn of_target(name: &str) -> Vec<Case> {
    let parsers: &[fn() -> Vec<Case>] = match name {
        "texts" => &[
            texts::formats,
            texts::printed,
            texts::period_labels,
            texts::key_values,
        ],
        "cells" => &[
            cells::dates,
            cells::option_times,
            cells::ledgers,
            cells::headings_and_flags,
            cells::queue_cursors,
            cells::series_cursors,
        ],
        "records" => &[
            records::of_format_1,
            records::with_additions,
            records::of_later_formats,
            records::in_a_backup,
            encodings::keys,
            encodings::messages,
            encodings::marks,
        ],
        _ => panic!("no target is called {name}"),
    };
    parsers.iter().flat_map(|cases| cases()).collect()
}

#[track_caller]
fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    let refusals = [Code::InvalidArgument, Code::LimitExceeded];
    result
        .map_err(|error| assert!(refusals.contains(&error.code), "{}", error.message))
        .ok()
}
