//! The documents of some days, as runs of consecutive numbers.

use std::rc::Rc;

use super::list::{Listing, Query};
use crate::engine::limits::PAGE_ITEMS;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::records::Address;
use crate::engine::store::fold::{Fold, Need};
use crate::engine::{Code, Error, Ruling, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub place: Place,
    pub from: i64,
    pub to: i64,
    pub first_text: String,
    pub last_text: String,
    pub voided: i64,
}

pub struct Summary {
    /// The summary takes each chunk's documents away, so this listing's page never fills.
    listing: Listing,
    pub runs: Vec<Run>,
    /// The first document that could not be read, which ends the summary.
    pub unreadable: Option<Address>,
}

impl Summary {
    pub fn new(series: Rc<Series>, query: Query) -> Result<Self, Error> {
        let limit = PAGE_ITEMS;
        Ok(Self {
            listing: Listing::new(series, Query { limit, ..query })?.paced(),
            runs: Vec::new(),
            unreadable: None,
        })
    }
}

impl Fold for Summary {
    type Chunk = <Listing as Fold>::Chunk;

    fn next(&self) -> Option<Need> {
        self.listing.next().filter(|_| self.unreadable.is_none())
    }

    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk> {
        self.listing.decide(view)
    }

    fn absorb(&mut self, mut chunk: Self::Chunk) {
        for (address, found) in std::mem::take(&mut chunk.items) {
            let Some(found) = found else {
                self.unreadable = Some(address);
                return;
            };
            let (Address { place, number }, text) = (address, found.document.text);
            let voided = i64::from(found.document.voided.is_some());
            match self.runs.last_mut() {
                Some(run) if run.place == place && run.to + 1 == number => {
                    (run.to, run.last_text) = (number, text);
                    run.voided += voided;
                }
                _ => self.runs.push(Run {
                    place,
                    from: number,
                    to: number,
                    first_text: text.clone(),
                    last_text: text,
                    voided,
                }),
            }
        }
        self.listing.absorb(chunk);
    }
}

impl Series {
    /// The error of `summary` and `iterate` for an unreadable document, without which their totals
    /// would be wrong.
    pub fn cannot_read(&self, Address { place, number }: &Address) -> Error {
        Error::new(
            Code::Corrupt,
            format!(
                "The browser can no longer read number {number} of the {}. list passes over it.",
                self.describe(place)
            ),
        )
    }
}
