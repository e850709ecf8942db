//! The trail of a series: which documents were issued or changed since a given point, and how each
//! stood at that point. A series keeps none until a reader, such as a closing, first marks a point.
//!
//! The trail is cut into numbered legs, and a point is the number of the leg that begins there. A leg
//! lists the documents that were touched in it, and each document and void is stamped with its leg.
//! What happened before the trail began has no stamp, and counts as leg 0.
//!
//! An amendment keeps the data that a point has seen, because the next closing must take back the amounts
//! that an earlier one counted.

use super::corrections::History;
use super::definition::{Place, Series};
use super::options::SeriesOptions;
use super::records::{Address, DocumentRecord, Void};
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::prefix;
use crate::engine::document::{Corrections, Document};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::view::Hit;
use crate::engine::store::{header, kind};
use crate::engine::{Error, Key, Opaque, Record, Ruling, View};

/// The open leg lies in the store's head, which every commit rewrites. To keep the head small, a leg
/// ends once it has this many stretches.
const STRETCHES_IN_LEG: usize = 24;

/// Consecutive numbers of one counter, with both ends included.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct DocumentStretch {
    pub place: Place,
    pub from: i64,
    pub to: i64,
}

codec! { struct DocumentStretch { place, from, to } }

/// A set of documents. The stretches are in order, and no two touch.
#[derive(Clone, Default)]
pub(crate) struct DocumentSet(pub Vec<DocumentStretch>);

codec! { struct DocumentSet { 0 } }

/// Stored under `["nj", series, 0]` while it is open, and then under `["nj", series, number]`.
#[derive(Clone)]
pub(crate) struct Leg {
    number: i64,
    pub touched: DocumentSet,
}

codec! { struct Leg { number, touched } }

impl Record for Leg {}

/// The addition of a document that was issued or amended on the trail.
#[derive(Default)]
struct Stamps {
    issued_in: i64,
    /// The later legs in which the data was replaced, oldest first. For each, the data that the leg
    /// began with lies under `["no", series, ...key, period, number, leg]` until it is erased.
    amended_in: Vec<i64>,
}

codec! { struct Stamps { issued_in, amended_in } }

/// The legs in which a document's events lie.
pub(crate) struct EventLegs {
    stamps: Stamps,
    voided_in: Option<i64>,
}

impl DocumentStretch {
    pub fn of(address: &Address) -> Self {
        Self {
            place: address.place.clone(),
            from: address.number,
            to: address.number,
        }
    }

    pub fn is_before(&self, place: &Place, number: i64) -> bool {
        is_before((&self.place, self.to), (place, number))
    }
}

/// The order of documents: by key, then period, then number.
pub(crate) fn is_before(one: (&Place, i64), other: (&Place, i64)) -> bool {
    (&one.0.key, &one.0.label, one.1) < (&other.0.key, &other.0.label, other.1)
}

impl DocumentSet {
    pub fn add(&mut self, mut new: DocumentStretch) {
        let list = &mut self.0;
        let index = list.partition_point(|known| known.is_before(&new.place, new.from - 1));
        while let Some(known) = list.get(index)
            && known.place == new.place
            && known.from <= new.to + 1
        {
            (new.from, new.to) = (new.from.min(known.from), new.to.max(known.to));
            list.remove(index);
        }
        list.insert(index, new);
    }
}

impl EventLegs {
    pub fn of(document: &Hit, void: Option<&Hit>) -> Result<Self, Error> {
        let voided_in = void.map(|void| void.addition::<Void, i64>(Feature::TRAIL));
        Ok(Self {
            stamps: document.addition::<DocumentRecord, _>(Feature::TRAIL)?,
            voided_in: voided_in.transpose()?,
        })
    }

    pub fn is_issued_at(&self, point: i64) -> bool {
        self.stamps.issued_in < point
    }

    pub fn is_void_at(&self, point: i64) -> bool {
        self.is_issued_at(point) && self.voided_in.is_some_and(|leg| leg < point)
    }

    /// The leg under which the data that the document had at `point` was kept. `None` if the data has
    /// not been replaced since that point.
    pub fn version_at(&self, point: i64) -> Option<i64> {
        (self.stamps.amended_in.iter().copied()).find(|&leg| leg >= point)
    }

    /// Whether the document was issued, amended or voided between two points.
    pub fn has_changed(&self, since: i64, until: i64) -> bool {
        let mut legs = (self.stamps.amended_in.iter())
            .chain(&self.voided_in)
            .chain([&self.stamps.issued_in]);
        self.is_issued_at(until) && legs.any(|leg| (since..until).contains(leg))
    }

    /// Deletes the data that amendments replaced in the document under `key`.
    pub fn delete_versions(&self, view: &mut View, key: &Key) {
        for &leg in &self.stamps.amended_in {
            view.delete(version_key(key, leg));
        }
    }
}

impl Series {
    /// Gives a point that lies after all that has happened so far, and begins the trail if need be.
    pub(crate) fn mark_point(&self, view: &mut View) -> Ruling<i64> {
        self.admit(view, Intent::Write)?;
        match self.open_leg(view)? {
            Some(leg) if leg.touched.0.is_empty() => Ok(leg.number),
            Some(leg) => Ok(self.end_leg(view, leg)),
            None => self.begin_trail(view),
        }
    }

    pub(crate) fn has_trail(&self, view: &mut View) -> Ruling<bool> {
        let additions = self.definition_additions(view)?;
        Ok(additions
            .get::<()>(Feature::TRAIL, header::key())?
            .is_some())
    }

    pub(crate) fn leg_key(&self, number: i64) -> Key {
        prefix(kind::TRAIL, &self.name, &[]).number(number)
    }

    /// Notes a document whose record has just been inserted.
    pub(crate) fn trail_issue(&self, view: &mut View, address: &Address) -> Ruling<()> {
        let Some(issued_in) = self.touch(view, address)? else {
            return Ok(());
        };
        let stamps = Stamps {
            issued_in,
            amended_in: Vec::new(),
        };
        let key = self.record_key(kind::DOCUMENT, address);
        view.set_addition::<DocumentRecord>(&key, Feature::TRAIL, Some(&stamps))
    }

    /// Lists a voided document on the trail. A new void is also stamped with its leg, but an earlier
    /// void that is now marked as misdated keeps its stamp.
    pub(crate) fn trail_void(
        &self,
        view: &mut View,
        address: &Address,
        is_new: bool,
    ) -> Ruling<()> {
        let Some(leg) = self.touch(view, address)?.filter(|_| is_new) else {
            return Ok(());
        };
        let key = self.record_key(kind::VOID, address);
        view.set_addition::<Void>(&key, Feature::TRAIL, Some(&leg))
    }

    /// Notes that a document's data is about to be replaced. If the old `data` dates from an earlier
    /// leg, a copy is kept, since a closing may need the document as it stood at a point in between.
    pub(crate) fn trail_amendment(
        &self,
        view: &mut View,
        document: &Hit,
        data: &dyn Fn(&mut View) -> Ruling<Option<Opaque>>,
    ) -> Ruling<()> {
        let Some(leg) = self.touch(view, &Address::of(&document.key)?)? else {
            return Ok(());
        };
        let mut stamps = EventLegs::of(document, None)?.stamps;
        if leg == *stamps.amended_in.last().unwrap_or(&stamps.issued_in) {
            return Ok(());
        }
        let (corrections, data) = (History::of(document)?.corrections, data(view)?);
        view.replace(version_key(&document.key, leg), corrections.into(), data);
        stamps.amended_in.push(leg);
        view.set_addition::<DocumentRecord>(&document.key, Feature::TRAIL, Some(&stamps))
    }

    /// Notes any amendment or erasure. Where the data is erased, its earlier data goes too.
    pub(crate) fn trail_correction(
        &self,
        view: &mut View,
        stored: &Hit,
        corrected: &Document,
    ) -> Ruling<()> {
        if corrected.corrections.erased.is_some() {
            EventLegs::of(stored, None)?.delete_versions(view, &stored.key);
        }
        self.touch(view, &Address::of(&stored.key)?).map(drop)
    }

    /// Lists a document in the open leg, and gives that leg's number. `None` without a trail.
    fn touch(&self, view: &mut View, address: &Address) -> Ruling<Option<i64>> {
        let Some(mut leg) = self.open_leg(view)? else {
            return Ok(None);
        };
        let number = leg.number;
        leg.touched.add(DocumentStretch::of(address));
        match leg.touched.0.len() < STRETCHES_IN_LEG {
            true => view.put(self.leg_key(0), leg),
            false => _ = self.end_leg(view, leg),
        }
        Ok(Some(number))
    }

    fn open_leg(&self, view: &mut View) -> Ruling<Option<Leg>> {
        match self.has_trail(view)? {
            true => Ok(Some(Leg::clone(&*view.require(&self.leg_key(0))?))),
            false => Ok(None),
        }
    }

    fn begin_trail(&self, view: &mut View) -> Ruling<i64> {
        let definitions = definitions::get(view)?;
        if let Some(definition) = definitions.definition(Kind::Series, &self.name) {
            let options: SeriesOptions = definition.read()?;
            let mut additions = self.definition_additions(view)?;
            additions.set(view, Feature::TRAIL, &())?;
            definitions::define_with(view, Kind::Series, &self.name, &options, &additions)?;
        }
        // A restore may have left an old open leg behind. Read it first, since the store's head must
        // know of that record in order to replace it.
        view.envelope(&self.leg_key(0))?;
        Ok(self.begin_leg(view, 1))
    }

    fn end_leg(&self, view: &mut View, leg: Leg) -> i64 {
        let next = leg.number.saturating_add(1);
        view.put(self.leg_key(leg.number), leg);
        self.begin_leg(view, next)
    }

    fn begin_leg(&self, view: &mut View, number: i64) -> i64 {
        let touched = DocumentSet::default();
        view.put(self.leg_key(0), Leg { number, touched });
        number
    }
}

/// A record of a document's earlier data also holds the document's corrections as they stood then.
impl Record for Corrections {}

/// The storage key of the data that a document had when `leg` began. `document` is the document's key.
pub(crate) fn version_key(document: &Key, leg: i64) -> Key {
    let parts = document.parts();
    (parts
        .iter()
        .skip(1)
        .fold(Key::new(kind::OLD_DATA), Key::part))
    .number(leg)
}
