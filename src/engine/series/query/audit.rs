//! The audit reads every stored document, and asks the counter to explain each number it lacks.

use std::rc::Rc;

use super::chunk::ReadLength;
use crate::engine::counters::table::CounterStatus;
use crate::engine::series::counter::span_log::{Cause, Span};
use crate::engine::series::counter::state::OpenCounter;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::records::{DocumentRecord, number_of};
use crate::engine::series::seals::Reopening;
use crate::engine::store::fold::{Fold, Need};
use crate::engine::store::record::damaged;
use crate::engine::{Ruling, View};

const UNREADABLE: &str = "The browser can no longer read this document.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Audit {
    pub place: Place,
    pub last: i64,
    pub issued: i64,
    pub voided: i64,
    pub gaps: Vec<Gap>,
    pub reopened: Vec<Rc<Reopening>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub from: i64,
    pub to: i64,
    pub cause: &'static str,
    pub reason: Option<String>,
}

pub struct Auditor {
    series: Rc<Series>,
    /// The counters still to audit, the next one last.
    lines: Vec<CounterStatus>,
    /// The numbers still to check in the current counter. Those issued since it began are left out.
    unchecked: Option<(i64, i64)>,
    explained: Option<Rc<Explained>>,
    read_length: ReadLength,
    pub found: Vec<Audit>,
}

/// The audit of a run of numbers, and what the next run needs.
pub struct Checked {
    audit: Audit,
    unchecked: Option<(i64, i64)>,
    explained: Option<Rc<Explained>>,
    read_length: ReadLength,
}

/// The gaps that a counter accounts for, in order. Its log is read once for all chunks: only `prune`
/// takes a document away, so while the revision stands, a hole that is not here is missing.
struct Explained {
    revision: u32,
    gaps: Vec<Gap>,
}

impl Auditor {
    /// `lines` come from [`Series::counters`].
    pub fn new(series: Rc<Series>, mut lines: Vec<CounterStatus>) -> Self {
        lines.reverse();
        Self {
            series,
            lines,
            unchecked: None,
            explained: None,
            read_length: ReadLength::FIRST,
            found: Vec::new(),
        }
    }
}

impl Fold for Auditor {
    type Chunk = Checked;

    fn next(&self) -> Option<Need> {
        self.lines.last().map(|_| Need::Scan)
    }

    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk> {
        let series = &*self.series;
        let place = self
            .lines
            .last()
            .map_or_else(|| Place::from_parts(Vec::new()), CounterStatus::place);
        let mut opened = series.open(view, &place)?;
        // Ranges that have expired since the last write count, though nothing has logged them yet.
        let mut unlogged = Vec::new();
        opened
            .counter
            .drop_expired(series.clock(view)?, &mut unlogged);
        let counter = &opened.counter;
        let (mut next, through) = self.unchecked.unwrap_or((counter.first, counter.through));
        let last = counter.last.unwrap_or(counter.first - 1);
        let mut audit = Audit {
            place: place.clone(),
            last,
            issued: 0,
            voided: 0,
            gaps: Vec::new(),
            // Only the first chunk's are kept.
            reopened: match self.unchecked {
                None => series.reopenings(view, &place)?,
                Some(_) => Vec::new(),
            },
        };

        let chunk = series.chunk(view, &place, next, self.read_length, &|_| false)?;
        let voids = series.voids(view, &chunk.hits, false)?;
        let mut holes = Vec::new();
        let mut is_last_chunk = chunk.next.is_none();
        for hit in &chunk.hits {
            let number = number_of(&hit.key)?;
            if number > counter.through {
                return Err(damaged(&hit.key).into());
            }
            if number > through {
                is_last_chunk = true;
                break;
            }
            holes.extend((next < number).then(|| Gap::missing(next, number - 1)));
            next = number + 1;
            if hit.is_unreadable() {
                holes.push(Gap {
                    reason: Some(UNREADABLE.into()),
                    ..Gap::missing(number, number)
                });
                continue;
            }
            hit.read::<DocumentRecord>()?;
            audit.issued += 1;
            audit.voided += i64::from(series.void_of(&voids, hit)?.is_some());
        }
        if is_last_chunk && next <= through {
            holes.push(Gap::missing(next, through));
            next = through + 1;
        }

        let revision = counter.revision;
        let mut explained = self
            .explained
            .clone()
            .filter(|kept| kept.revision == revision);
        if explained.is_none() && !holes.is_empty() {
            explained = Some(Rc::new(Explained::read(view, &mut opened, unlogged)?));
        }
        if let Some(explained) = &explained {
            holes
                .into_iter()
                .for_each(|hole| explained.account_for(hole, &mut audit));
        }
        let unchecked = (next <= through).then_some((next, through));
        Ok(Checked {
            audit,
            unchecked,
            explained: explained.filter(|_| unchecked.is_some()),
            read_length: chunk.read_length,
        })
    }

    fn absorb(&mut self, checked: Checked) {
        let chunk = checked.audit;
        match self.found.last_mut().filter(|_| self.unchecked.is_some()) {
            Some(audit) => {
                audit.issued += chunk.issued;
                audit.voided += chunk.voided;
                chunk.gaps.into_iter().for_each(|gap| audit.add(gap));
            }
            // A counter that only holds unused ranges has nothing to account for.
            None if chunk.issued == 0 && chunk.gaps.is_empty() => {}
            None => self.found.push(chunk),
        }
        self.unchecked = checked.unchecked;
        self.explained = checked.explained;
        self.read_length = checked.read_length;
        if self.unchecked.is_none() {
            self.lines.pop();
        }
    }
}

impl Explained {
    fn read(view: &mut View, opened: &mut OpenCounter, mut spans: Vec<Span>) -> Ruling<Self> {
        spans.append(&mut opened.log().within(view, 0, i64::MAX)?);
        for range in &opened.counter.grants.held {
            spans.push(Span::new(range.from, range.to, Cause::Elsewhere));
        }
        spans.sort_by_key(|span| span.from);
        let gaps = spans.into_iter().filter_map(Gap::of).collect();
        Ok(Self {
            revision: opened.counter.revision,
            gaps,
        })
    }

    /// Adds the parts of `hole` that have a cause, and the rest as it is.
    fn account_for(&self, mut hole: Gap, audit: &mut Audit) {
        let first = self.gaps.partition_point(|gap| gap.to < hole.from);
        for gap in self.gaps.iter().skip(first) {
            // An unreadable document may have been imported into a gap since the log was read.
            if gap.from > hole.to || hole.reason.is_some() {
                break;
            }
            audit.add(Gap::missing(hole.from, gap.from - 1));
            audit.add(Gap {
                from: hole.from.max(gap.from),
                to: hole.to.min(gap.to),
                ..gap.clone()
            });
            hole.from = hole.from.max(hole.to.min(gap.to) + 1);
        }
        audit.add(hole);
    }
}

impl Gap {
    fn missing(from: i64, to: i64) -> Self {
        Self {
            from,
            to,
            cause: "missing",
            reason: None,
        }
    }

    fn of(span: Span) -> Option<Self> {
        let cause = match span.cause {
            Cause::Advanced => "advanced",
            Cause::Imported => "imported",
            Cause::Pruned => "pruned",
            Cause::Expired => "expired",
            Cause::Elsewhere => "elsewhere",
            Cause::Granted | Cause::Misdated => return None,
        };
        Some(Self {
            from: span.from,
            to: span.to,
            cause,
            reason: span.reason,
        })
    }
}

impl Audit {
    fn add(&mut self, gap: Gap) {
        match self.gaps.last_mut() {
            _ if gap.from > gap.to => {}
            Some(last)
                if last.to == gap.from - 1
                    && last.cause == gap.cause
                    && last.reason == gap.reason =>
            {
                last.to = gap.to;
            }
            _ => self.gaps.push(gap),
        }
    }
}
