//! Gathers what the next exchange carries: the next unsent events, and the numbers that are on their way.

use super::contact::{Contact, Token};
use super::event::{CounterName, Event};
use super::log::{ENTRIES_IN_PAGE, EventKind, Log, Logged, want_entries};
use super::noting::replaced_data_key;
use super::renumbering::wanted_number;
use super::tie::{self, Standing, Tie};
use crate::engine::store::kind;
use crate::engine::{Key, Part, Ruling, Stop, View};

/// How many entries past the events one exchange reports the numbers of. Later exchanges go on from there.
const REPORTED_ENTRIES: i64 = 256 * ENTRIES_IN_PAGE;
/// The report of numbers ends at about this size, so that it fits a request with many counters or long keys.
const REPORT_BYTES: usize = 32 * 1024;
/// About what one run of numbers takes in JSON, beside its series and key.
const RUN_BYTES: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct Outgoing {
    /// The log that this was read from.
    pub(super) log: Token,
    /// The `seq` and the stamp of the event before the first of `events`.
    pub after: Option<(i64, u64)>,
    pub events: Vec<Event>,
    pub drawn: Vec<Drawn>,
    /// The number to ask for, in a store that printed device numbers before it was tied.
    pub wanted: Option<i64>,
    /// False while the store has no number to send its log under.
    pub(super) has_log: bool,
    /// The `seq` up to which `drawn` goes.
    pub(super) reported: i64,
    /// The log's length when this was read.
    pub(super) length: i64,
    /// For each amendment among the events, its `seq` and the key of the data that it replaced.
    pub(super) replaced: Vec<(i64, Key)>,
}

/// Consecutive numbers of one counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drawn {
    pub counter: CounterName,
    pub from: i64,
    pub to: i64,
    /// The other device under whose number, or from whose ranges, they were drawn.
    pub of: Option<i64>,
}

/// The runs of numbers that some entries issued.
struct Report<'a> {
    tie: &'a Tie,
    contact: &'a Contact,
    /// Each run with its entries' stem, and whether the store drew it before it took its present number.
    runs: Vec<(Vec<Part>, bool, Drawn)>,
    bytes: usize,
}

/// Reads up to `most_events` events. This rule scans. It is apart from the write of the turn,
/// because in Chromium a transaction that has read a lost value cannot commit.
pub fn read(view: &mut View, field: &str, most_events: i64) -> Ruling<Outgoing> {
    let (contact, length) = (Contact::get(view)?, Log::get(view)?.length);
    let mut outgoing = Outgoing {
        log: contact.log,
        length,
        ..Outgoing::default()
    };
    let Some(tie) = tie::get(view)? else {
        outgoing.wanted = wanted_number(view, field)?;
        return Ok(outgoing);
    };
    if tie.standing == Standing::Unnumbered {
        return Ok(outgoing);
    }
    let received = contact.received.min(length);
    let last = length.min(received + most_events);
    let first_unreported = contact.reported.clamp(last, length) + 1;
    let last_reported = length.min(first_unreported + REPORTED_ENTRIES);
    want_entries(view, received.max(1), last);
    if first_unreported <= length {
        want_entries(view, first_unreported, last_reported);
    }
    if received > 0 {
        outgoing.after = Some((received, Logged::at(view, received)?.entry.stamp));
    }

    let mut report = Report {
        tie: &tie,
        contact: &contact,
        runs: Vec::new(),
        bytes: 0,
    };
    let mut entries = Vec::new();
    for seq in (received + 1..=last).chain(first_unreported..=last_reported) {
        if report.bytes > REPORT_BYTES {
            break;
        }
        let logged = Logged::at(view, seq)?;
        report.add(view, &logged)?;
        outgoing.reported = seq;
        entries.extend((seq <= last).then_some(logged));
    }
    outgoing.drawn = report.runs.into_iter().map(|(.., run)| run).collect();
    outgoing.events = events(view, &entries)?;
    for logged in (entries.iter()).filter(|logged| logged.entry.kind == EventKind::Amend) {
        let key = replaced_data_key(&logged.key(kind::DOCUMENT), logged.entry.amendments - 1);
        outgoing.replaced.push((logged.seq, key));
    }
    outgoing.has_log = true;
    Ok(outgoing)
}

fn events(view: &mut View, entries: &[Logged]) -> Ruling<Vec<Event>> {
    // A rehearsal's reads are made one by one, so a long run is left to the scans below.
    if view.is_rehearsal() && entries.len() > 2 {
        return Err(Stop::Miss);
    }
    view.fetch_neighbours_together(1);
    entries.iter().for_each(|logged| logged.want_records(view));
    // Every entry is tried before a miss stops the rule, so that one round serves them all.
    let events: Vec<_> = entries.iter().map(|logged| logged.event(view)).collect();
    events.into_iter().collect()
}

impl Report<'_> {
    fn add(&mut self, view: &mut View, logged: &Logged) -> Ruling<()> {
        if logged.entry.kind != EventKind::Issue {
            return Ok(());
        }
        let (number, is_inherited) = (logged.entry.number, logged.seq <= self.contact.inherited);
        let continued = self.runs.iter_mut().rfind(|(stem, was_inherited, run)| {
            run.to + 1 == number && *was_inherited == is_inherited && stem == logged.stem()
        });
        if let Some((.., run)) = continued {
            run.to = number;
            return Ok(());
        }
        let counter = CounterName::of(view, logged)?;
        let of = match counter.key.iter().find(|(name, _)| *name == self.tie.field) {
            Some((_, Part::Number(device))) => Some(*device),
            Some(_) => None,
            None => self.contact.copy_of.filter(|_| is_inherited),
        };
        let names = counter.key.iter().map(|(name, _)| name.len());
        self.bytes += RUN_BYTES + logged.key("").as_bytes().len() + names.sum::<usize>();
        let run = Drawn {
            counter,
            from: number,
            to: number,
            of: of.filter(|&of| of > 0 && of != self.tie.device),
        };
        self.runs.push((logged.stem().to_vec(), is_inherited, run));
        Ok(())
    }
}
