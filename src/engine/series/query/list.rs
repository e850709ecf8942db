//! One page of documents. A filter skips what it excludes instead of reading through it.

use std::rc::Rc;

use super::dates_seen::Band;
use super::pace::{FEW_HITS, Pace};
use super::window::{Window, resume};
use crate::engine::chain::fetch_link_values;
use crate::engine::counters::cursor;
use crate::engine::counters::device;
use crate::engine::limits::{CHUNK_ITEMS, PAGE_ITEMS};
use crate::engine::series::definition::{Filter, Place, Series};
use crate::engine::series::records::{Address, Found};
use crate::engine::store::fold::{Fold, Need};
use crate::engine::store::kind;
use crate::engine::store::record::unless_damaged;
use crate::engine::store::view::Hit;
use crate::engine::time::date::Date;
use crate::engine::{Code, Error, Part, Ruling, Scan, View};

/// Series that share a chain interleave their links, so one series' links are not consecutive. Links
/// that are at most this far apart are fetched by one scan.
const LINK_REACH: i64 = 8;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    pub from: Option<Date>,
    pub to: Option<Date>,
    pub limit: usize,
    pub after: Option<String>,
    pub reverse: bool,
}

pub struct Listing {
    series: Rc<Series>,
    query: Query,
    /// What is still to be read. The listing reads one document past the page, to know whether the
    /// page is the last.
    scan: Option<Scan>,
    /// The scans of the devices that follow, the next one last, if the key leaves out the device.
    later_scans: Vec<Scan>,
    /// Limits the length of each read. `None` if every document that is read belongs to the page.
    pace: Option<Pace>,
    items: Vec<Listed>,
    /// Only readable documents count towards the limit, since an app takes a short page for the last.
    readable_count: usize,
}

/// A document, or where an unreadable one lies.
type Listed = (Address, Option<Found>);

/// What one transaction found, and how the next goes on.
#[derive(Default)]
pub struct ListChunk {
    pub(super) items: Vec<Listed>,
    scan: Option<Scan>,
    later_scans: Vec<Scan>,
    pace: Option<Pace>,
    band: Option<(Place, Band)>,
}

impl Listing {
    pub fn new(series: Rc<Series>, query: Query) -> Result<Self, Error> {
        if query.limit > PAGE_ITEMS {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("limit is more than {PAGE_ITEMS}."),
            ));
        }
        // The key is left out here, since the cursor can be checked against it only once its stored
        // spelling has been read.
        let scan = Some(first_scan(&series, &query, &[], None, 0)?);
        let Filter { key, label } = &query.filter;
        let passes_periods = label.is_some() && key.len() < series.options.by.len();
        let may_overshoot = query.from.is_some() || query.to.is_some() || passes_periods;
        Ok(Self {
            series,
            query,
            scan,
            later_scans: Vec::new(),
            pace: may_overshoot.then_some(Pace::FIRST),
            items: Vec::new(),
            readable_count: 0,
        })
    }

    /// Makes the listing limit its reads by size. This suits a caller that discards `data`, and so
    /// should never hold much of it at once.
    pub(super) fn paced(self) -> Self {
        let pace = Some(Pace::FIRST);
        Self { pace, ..self }
    }

    /// The first scan. A key that finds nothing is tried again as the series knows it.
    fn start(&self, view: &mut View, limit: usize) -> Ruling<Scan> {
        let Filter { key, label } = &self.query.filter;
        let scan_of =
            |key: &[Part]| first_scan(&self.series, &self.query, key, label.as_ref(), limit);
        match scan_of(key) {
            Ok(scan) if !view.scan(scan.clone())?.is_empty() => Ok(scan),
            _ => Ok(scan_of(&self.series.known_key(view, key)?)?),
        }
    }

    /// The first chunk of a key that leaves out the device. It only finds a scan for each device.
    fn start_each_device(&self, view: &mut View) -> Ruling<ListChunk> {
        let (series, query, mut stems) = (&*self.series, &self.query, Vec::new());
        for key in series.keys_named(view, &query.filter.key)? {
            stems.push(series.documents_stem(&key, query.filter.label.as_ref()));
        }
        let all = series.documents_stem(&[], None);
        let after = (query.after.as_ref()).map(|after| cursor::decode(after, kind::DOCUMENT, &all));
        Ok(ListChunk {
            later_scans: device::scans_of(stems, after.transpose()?, query.reverse),
            ..ListChunk::default()
        })
    }

    /// The page's unreadable documents. Their dates are unknown, so some may lie outside the query's.
    pub fn unreadable(&self) -> Vec<Address> {
        let mut unreadable = Vec::new();
        for (address, found) in &self.items[..self.page_length()] {
            if found.is_none() {
                unreadable.push(address.clone());
            }
        }
        unreadable
    }

    /// The documents, and the cursor of the next page.
    pub fn take_page(&mut self) -> (Vec<Found>, Option<String>) {
        let has_more = self.readable_count > self.query.limit;
        self.items.truncate(self.page_length());
        let last = self.items.last().filter(|_| has_more);
        let next = last
            .map(|(address, _)| cursor::encode(&self.series.record_key(kind::DOCUMENT, address)));
        let documents = self.items.drain(..).filter_map(|(_, found)| found);
        (documents.collect(), next)
    }

    /// How many items belong to the page. Any page but the last ends with a readable document.
    fn page_length(&self) -> usize {
        if self.readable_count <= self.query.limit {
            return self.items.len();
        }
        let numbered = self.items.iter().zip(1..);
        let readable = numbered.filter(|((_, found), _)| found.is_some());
        readable
            .take(self.query.limit)
            .last()
            .map_or(0, |(_, length)| length)
    }
}

impl Fold for Listing {
    type Chunk = ListChunk;

    fn next(&self) -> Option<Need> {
        (self.scan.is_some() && self.readable_count <= self.query.limit).then_some(Need::Scan)
    }

    fn decide(&self, view: &mut View) -> Ruling<ListChunk> {
        let series = &*self.series;
        let window = Window::new(view, series, &self.query)?;
        let Some(mut scan) = self.scan.clone().filter(|_| !window.is_empty()) else {
            return Ok(ListChunk::default());
        };
        let wanted = (self.query.limit + 1).saturating_sub(self.readable_count);
        let (most, run) = (self.pace).map_or((CHUNK_ITEMS, 0), |pace| (pace.most, pace.run));
        // The first scan asks for just enough to fill the page. A later scan asks for a few more,
        // since the filter may drop some of its hits, and for more still as the run grows long.
        match scan.limit {
            0 if device::left_out(&self.query.filter.key).is_some() => {
                return self.start_each_device(view);
            }
            0 => scan = self.start(view, wanted.clamp(1, most))?,
            _ => scan.limit = wanted.max(FEW_HITS).max(run).min(most),
        }
        let hits = view.scan(scan.clone())?;
        let has_more = hits.len() == scan.limit;
        let (mut band, mut pace) = (None, None);
        if let Some(last) = hits.last().filter(|_| has_more) {
            band = window.skip(view, &mut scan, &hits)?;
            let has_skipped = last.key != scan.lower && last.key != scan.upper;
            let do_skips_pay = has_skipped && !holds_whole_key(&hits);
            pace = self.pace.map(|pace| pace.after(view, &hits, do_skips_pay));
        }
        let mut held = Vec::new();
        for hit in hits.iter() {
            if window.holds(hit)? {
                held.push(hit.clone());
            }
        }
        let voids = series.voids(view, &held, scan.reverse)?;
        let mut items = Vec::new();
        for hit in &held {
            let void = series.void_of(&voids, hit);
            let found = void.and_then(|void| series.found_in(hit, void, view.locale()));
            items.push((Address::of(&hit.key)?, unless_damaged(found)?));
        }
        view.fetch_neighbours_together(LINK_REACH);
        fetch_link_values(
            view,
            &mut items.iter_mut().filter_map(|(_, found)| found.as_mut()),
        )?;
        Ok(ListChunk {
            items,
            scan: has_more.then_some(scan),
            later_scans: Vec::new(),
            pace,
            band,
        })
    }

    fn absorb(&mut self, mut chunk: ListChunk) {
        self.readable_count += chunk
            .items
            .iter()
            .filter(|(_, found)| found.is_some())
            .count();
        self.items.append(&mut chunk.items);
        self.later_scans.append(&mut chunk.later_scans);
        self.scan = chunk.scan.or_else(|| self.later_scans.pop());
        self.pace = chunk.pace.or(self.pace);
        if let Some((place, band)) = chunk.band {
            self.series.dates_seen.note_band(&place, band);
        }
    }
}

/// Whether the hits span three keys. Keys that are shorter than a read leave little to skip, so it is
/// cheaper to read through them in long reads.
fn holds_whole_key(hits: &[Hit]) -> bool {
    let addresses = hits.iter().filter_map(|hit| Address::of(&hit.key).ok());
    let mut keys: Vec<_> = addresses.map(|address| address.place.key).collect();
    keys.dedup();
    keys.len() > 2
}

fn first_scan(
    series: &Series,
    query: &Query,
    key: &[Part],
    label: Option<&String>,
    limit: usize,
) -> Result<Scan, Error> {
    let stem = series.documents_stem(key, label);
    let mut scan = Scan {
        reverse: query.reverse,
        ..Scan::prefix(stem.clone(), limit)
    };
    if let Some(after) = &query.after {
        resume(
            &mut scan,
            cursor::decode(after, kind::DOCUMENT, &stem)?,
            true,
        );
    }
    Ok(scan)
}
