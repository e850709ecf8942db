//! What a closing says, and the adding up of it.

use crate::engine::limits::{CLOSING_AMOUNTS, MAX_SAFE_INTEGER};
use crate::engine::series::query::summary::Run;
use crate::engine::series::records::Address;
use crate::engine::series::trail::is_before;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::{Code, Error};

/// What the app's `amounts` gave for one document.
pub type Amounts = Vec<(String, i64)>;

#[derive(Clone, Debug)]
pub struct Report {
    pub through: Option<Day>,
    pub totals: Totals,
    /// One for each series, in the order of `of`.
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    pub issued: i64,
    pub voided: i64,
    pub erased: i64,
    pub totals: Totals,
    pub runs: Vec<Run>,
}

/// Sums, sorted by name. They are `i128`, so that only a final sum can be too large, never a partial
/// one.
#[derive(Clone, Debug, Default)]
pub struct Totals(pub Vec<(String, i128)>);

impl Totals {
    pub(super) fn add(&mut self, name: &str, amount: i128) -> Result<(), Error> {
        let index = self.0.partition_point(|(known, _)| known.as_str() < name);
        if self.0.get(index).is_none_or(|(known, _)| known != name) {
            if self.0.len() == CLOSING_AMOUNTS {
                let message = format!("A closing adds up at most {CLOSING_AMOUNTS} amounts.");
                return Err(Error::new(Code::LimitExceeded, message));
            }
            self.0.insert(index, (name.into(), 0));
        }
        self.0[index].1 += amount;
        Ok(())
    }

    fn check(&self) -> Result<(), Error> {
        let is_too_large = |(_, sum): &&(String, i128)| sum.abs() > MAX_SAFE_INTEGER.into();
        self.0
            .iter()
            .find(is_too_large)
            .map_or(Ok(()), |(name, _)| {
                let message = format!("The total of {} is past 2^53 - 1.", quote(name));
                Err(Error::new(Code::LimitExceeded, message))
            })
    }
}

impl Report {
    pub(super) fn new(through: Option<Day>, sections: Vec<Section>) -> Result<Self, Error> {
        let mut totals = Totals::default();
        for section in &sections {
            section.totals.check()?;
            for (name, sum) in &section.totals.0 {
                totals.add(name, *sum)?;
            }
        }
        totals.check()?;
        Ok(Self {
            through,
            totals,
            sections,
        })
    }
}

impl Section {
    /// Adds the count of another device in the same series.
    pub(super) fn merge(&mut self, other: Self) -> Result<(), Error> {
        self.issued += other.issued;
        self.voided += other.voided;
        self.erased += other.erased;
        for (name, sum) in &other.totals.0 {
            self.totals.add(name, *sum)?;
        }
        for run in other.runs {
            let (place, number) = (run.place.clone(), run.from);
            self.runs
                .insert(self.run_at(&Address { place, number }), run);
        }
        Ok(())
    }

    pub(super) fn note_issue(&mut self, address: &Address, text: String) {
        self.issued += 1;
        let (mut index, number) = (self.run_at(address), address.number);
        match self.runs[..index].last_mut() {
            Some(run) if run.place == address.place && run.to + 1 == number => {
                (run.to, run.last_text) = (number, text);
                index -= 1;
            }
            _ => {
                let run = Run {
                    place: address.place.clone(),
                    from: number,
                    to: number,
                    first_text: text.clone(),
                    last_text: text,
                    voided: 0,
                };
                self.runs.insert(index, run);
            }
        }
        // A document that came while the closing was counting may fill a gap between two runs.
        let follows = |next: &Run| next.place == address.place && next.from == number + 1;
        if self.runs.get(index + 1).is_some_and(follows) {
            let next = self.runs.remove(index + 1);
            let run = &mut self.runs[index];
            (run.to, run.last_text) = (next.to, next.last_text);
            run.voided += next.voided;
        }
    }

    pub(super) fn note_void(&mut self, address: &Address) {
        self.voided += 1;
        let index = self.run_at(address);
        if let Some(run) = self.runs.get_mut(index)
            && run.place == address.place
            && run.from <= address.number
        {
            run.voided += 1;
        }
    }

    /// The index of the run that holds a document, or else of the first run after it.
    fn run_at(&self, Address { place, number }: &Address) -> usize {
        (self.runs).partition_point(|run| is_before((&run.place, run.to), (place, *number)))
    }
}
