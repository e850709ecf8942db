//! The audit, which reads every stored document and looks up the cause of each number that has none.

use std::rc::Rc;

use super::chunk::{Chunk, ChunkReader, ReadLength};
use crate::engine::counters::table::CounterStatus;
use crate::engine::series::counter::span_log::{Cause, Span};
use crate::engine::series::counter::state::OpenCounter;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::records::{DocumentRecord, number_of};
use crate::engine::series::seals::Reopening;
use crate::engine::store::fold::{Fold, Need};
use crate::engine::store::kind;
use crate::engine::store::record::{damaged, unless_damaged};
use crate::engine::store::view::try_all;
use crate::engine::{Ruling, View};

/// The most counters in one chunk. Each costs a round of reading, during which other tabs cannot
/// write.
const COUNTERS_IN_CHUNK: usize = 32;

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
    counters: Vec<CounterStatus>,
    /// What is left of the next counter, if an earlier chunk began it.
    resumed: Option<Rest>,
    /// How many counters the next chunk reads: twice as many as the last chunk had room for, up to
    /// `COUNTERS_IN_CHUNK`.
    counters_wanted: usize,
    read_length: ReadLength,
    pub found: Vec<Audit>,
}

/// The audit of a run of one counter's numbers.
pub struct Checked {
    audit: Audit,
    rest: Option<Rest>,
}

/// The numbers still to check in a counter. Numbers issued since its audit began are left out.
struct Rest {
    next: i64,
    through: i64,
    explained: Option<Rc<Explained>>,
}

/// The gaps that a counter's log explains, in order. The log is read once and reused by later chunks.
/// Only `prune` removes a document, and it changes the counter's revision. So while the revision is
/// unchanged, a number with no document that lies in none of these gaps is missing.
struct Explained {
    revision: u32,
    gaps: Vec<Gap>,
}

impl Auditor {
    /// `counters` come from [`Series::counters`].
    pub fn new(series: Rc<Series>, mut counters: Vec<CounterStatus>) -> Self {
        counters.reverse();
        Self {
            series,
            counters,
            resumed: None,
            counters_wanted: COUNTERS_IN_CHUNK,
            read_length: ReadLength::FIRST,
            found: Vec::new(),
        }
    }
}

impl Fold for Auditor {
    type Chunk = (Vec<Checked>, ReadLength);

    fn next(&self) -> Option<Need> {
        self.counters.last().map(|_| Need::Scan)
    }

    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk> {
        let series = &*self.series;
        let counters = self.counters.iter().rev().take(self.counters_wanted);
        let places: Vec<Place> = counters.map(CounterStatus::place).collect();
        for place in &places {
            series.want_counter(view, place);
        }
        // The reads run one after another, since the document sizes in each decide the length of the
        // next.
        let (mut reader, mut chunks) = (ChunkReader::new(self.read_length), Vec::new());
        let mut resumed = self.resumed.as_ref();
        // The index of the first counter that has not been fetched along with others.
        let mut unfetched = usize::from(resumed.is_some());
        for (index, place) in places.iter().enumerate() {
            if let rest @ [_, .., last] = &places[index..]
                && index == unfetched
            {
                let stem = |place| series.stem(kind::DOCUMENT, place);
                let ahead = reader.read_length.look_ahead(stem(place), stem(last).end());
                // Looking ahead ends at the first long counter, except that the audit's first read is
                // too short to tell.
                unfetched +=
                    (series.read_short_counters(view, &ahead, rest)?).max(usize::from(index == 0));
            }
            let opened = series.open(view, place)?;
            let from = resumed.map_or(opened.counter.first, |resumed| resumed.next);
            let chunk = reader.read(view, series, place, from, |_| false)?;
            chunks.push((opened, chunk, resumed.take()));
            if reader.is_full() {
                break;
            }
        }
        let checked = chunks
            .into_iter()
            .map(|(opened, chunk, resumed)| check(view, opened, &chunk, resumed));
        Ok((try_all(checked)?, reader.read_length))
    }

    fn absorb(&mut self, (checked, read_length): Self::Chunk) {
        self.read_length = read_length;
        self.counters_wanted = (2 * checked.len()).min(COUNTERS_IN_CHUNK);
        for Checked { audit: chunk, rest } in checked {
            match self
                .found
                .last_mut()
                .filter(|audit| audit.place == chunk.place)
            {
                Some(audit) => {
                    audit.issued += chunk.issued;
                    audit.voided += chunk.voided;
                    chunk.gaps.into_iter().for_each(|gap| audit.add(gap));
                }
                // A counter that only holds unused ranges has nothing to account for.
                None if chunk.issued == 0 && chunk.gaps.is_empty() => {}
                None => self.found.push(chunk),
            }
            self.resumed = rest;
            if self.resumed.is_some() {
                break;
            }
            self.counters.pop();
        }
    }
}

/// Audits the numbers that `chunk` covers.
fn check(
    view: &mut View,
    mut opened: OpenCounter,
    chunk: &Chunk,
    resumed: Option<&Rest>,
) -> Ruling<Checked> {
    let (series, place) = (opened.series, opened.place);
    // Ranges that have expired since the last write count, though nothing has logged them yet.
    let mut unlogged = Vec::new();
    opened
        .counter
        .drop_expired(series.present(view)?, &mut unlogged);
    let counter = &opened.counter;
    let (mut next, through) = resumed.map_or((counter.first, counter.through), |rest| {
        (rest.next, rest.through)
    });
    let voids = series.voids(view, &chunk.hits, false)?;
    let mut audit = Audit {
        place: place.clone(),
        last: counter.last.unwrap_or(counter.first - 1),
        issued: 0,
        voided: 0,
        gaps: Vec::new(),
        reopened: match resumed {
            None => series.reopenings(view, place)?,
            Some(_) => Vec::new(),
        },
    };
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
        let void = (hit.read::<DocumentRecord>()).and_then(|_| series.void_of(&voids, hit));
        let Some(void) = unless_damaged(void)? else {
            holes.push(Gap {
                reason: Some(UNREADABLE.into()),
                ..Gap::missing(number, number)
            });
            continue;
        };
        audit.issued += 1;
        audit.voided += i64::from(void.is_some());
    }
    if is_last_chunk && next <= through {
        holes.push(Gap::missing(next, through));
        next = through + 1;
    }

    let kept = resumed.and_then(|rest| rest.explained.clone());
    let mut explained = kept.filter(|kept| kept.revision == counter.revision);
    if explained.is_none() && !holes.is_empty() {
        explained = Some(Rc::new(Explained::read(view, &mut opened, unlogged)?));
    }
    if let Some(explained) = &explained {
        for hole in holes {
            explained.account_for(hole, &mut audit);
        }
    }
    let rest = (next <= through).then_some(Rest {
        next,
        through,
        explained,
    });
    Ok(Checked { audit, rest })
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

    /// Adds `hole` to the audit. The parts that the log explains get their cause, and the rest stay
    /// missing.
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
