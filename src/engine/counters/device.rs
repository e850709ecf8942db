//! The device field of a key, in a store that has a head office.
//!
//! A call may leave that field out. Its key then holds [`LEFT_OUT`] until a rule reads the tie, because
//! the store can get a new number at any time. A rule that draws puts in the store's own number, and a
//! rule that reads tries each device.

use super::key_value::{self, GivenKey, missing, position, usual_key};
use crate::engine::series::query::window::resume;
use crate::engine::store::locale::Locale;
use crate::engine::sync::tie::{self, Tie};
use crate::engine::{Error, Key, Part, Ruling, Scan, View};

/// Stands for a device field that was left out. No real value is blank.
pub const LEFT_OUT: Part = Part::Text(String::new());

/// How many keys a search for devices reads for each device that its previous read found.
const KEYS_FOR_EACH: usize = 32;
const MOST_KEYS: usize = 2_048;

/// Like [`key_value::whole`], but the device field `field` may be left out.
pub fn whole(
    by: &[String],
    mut given: GivenKey,
    field: Option<&str>,
    locale: &dyn Locale,
) -> Result<Vec<Part>, Error> {
    let Some(index) = absent(by, &given, field) else {
        return key_value::whole(by, given, locale);
    };
    given.push((by[index].clone(), Part::Number(0)));
    Ok(with(&key_value::whole(by, given, locale)?, index, LEFT_OUT))
}

/// Like [`key_value::leading`], but the device field `field` may be left out before a later field.
pub fn leading(
    by: &[String],
    given: GivenKey,
    field: Option<&str>,
    locale: &dyn Locale,
) -> Result<Vec<Part>, Error> {
    match absent(by, &given, field) {
        Some(index) if index < given.len() => whole(&by[..=given.len()], given, field, locale),
        _ => key_value::leading(by, given, locale),
    }
}

/// The index in `by` of the device field, if `given` lacks it.
fn absent(by: &[String], given: &GivenKey, field: Option<&str>) -> Option<usize> {
    let field = field.filter(|field| given.iter().all(|(name, _)| name != field))?;
    position(by, field)
}

/// The index of the value that was left out.
pub fn left_out(key: &[Part]) -> Option<usize> {
    key.iter().position(|value| *value == LEFT_OUT)
}

/// A copy of `key` with `value` at `index`.
pub fn with(key: &[Part], index: usize, value: Part) -> Vec<Part> {
    let mut key = key.to_vec();
    if let Some(slot) = key.get_mut(index) {
        *slot = value;
    }
    key
}

/// The index in `by` of the device field, and the store's latest number, whether or not it may still
/// be used. `None` if the store has no head office, or `by` lacks the field.
pub(crate) fn field_in(view: &mut View, by: &[String]) -> Ruling<Option<(usize, Part)>> {
    Ok(tie::get(view)?.and_then(|tie| field_of(&tie, by)))
}

fn field_of(tie: &Tie, by: &[String]) -> Option<(usize, Part)> {
    Some((position(by, &tie.field)?, Part::Number(tie.device)))
}

/// The key under which a call draws or appends. Refuses another device's number.
pub(crate) fn own_key(view: &mut View, by: &[String], key: &[Part]) -> Ruling<Vec<Part>> {
    let Some((index, own)) = field_in(view, by)? else {
        return filled(view, by, key);
    };
    tie::for_drawing(view)?;
    match key.get(index) {
        Some(given) if !is_own(given, &own, view.locale()) => Err(Error::invalid(format!(
            "key.{} is {given}, but this store is device {own}, and must not use another device's \
             number. Leave the field out.",
            by[index]
        ))
        .into()),
        _ => filled(view, by, key),
    }
}

/// Puts the store's number in place of a device field that was left out. Any other key stays as it is.
pub(crate) fn filled(view: &mut View, by: &[String], key: &[Part]) -> Ruling<Vec<Part>> {
    let Some(index) = left_out(key) else {
        return Ok(key.into());
    };
    match tie::for_drawing(view)?.and_then(|tie| field_of(&tie, by)) {
        Some((field, own)) if field == index => Ok(with(key, index, own)),
        _ => Err(missing(by, &by[index]).into()),
    }
}

/// The key under which a call looks for its ref. The first try may have drawn under an earlier number,
/// so the store's own number counts as left out.
pub(crate) fn key_of_repeat(view: &mut View, by: &[String], key: &[Part]) -> Ruling<Vec<Part>> {
    let locale = view.locale();
    Ok(match field_in(view, by)? {
        Some((index, own)) if key.get(index).is_some_and(|one| is_own(one, &own, locale)) => {
            with(key, index, LEFT_OUT)
        }
        _ => key.into(),
    })
}

/// Whether `given` is left out, or is some spelling of `own`, such as "03" or "３" for 3.
pub(crate) fn is_own(given: &Part, own: &Part, locale: &dyn Locale) -> bool {
    *given == LEFT_OUT || given == own || usual_key(std::slice::from_ref(given), locale)[0] == *own
}

/// Whether `key` equals `pattern` in every field that the pattern does not leave out.
pub(crate) fn fits(pattern: &[Part], key: &[Part]) -> bool {
    let is_same = |(wanted, value): (&Part, &Part)| *wanted == LEFT_OUT || wanted == value;
    pattern.len() == key.len() && pattern.iter().zip(key).all(is_same)
}

/// The devices that have a record under `stem`, in storage order. In the storage key of each record,
/// `skipped` values lie between the stem and the device. The search reads few of each device's keys,
/// and sees the writes of its own cohort.
pub(crate) fn devices_under(view: &mut View, stem: Key, skipped: usize) -> Ruling<Vec<Part>> {
    let index = stem.parts().len() + skipped;
    let mut devices = Vec::new();
    // Notes a record's device, and gives the bound above the records that share all values up to it.
    let mut note = |key: &Key| {
        let mut parts = key.parts();
        parts.truncate(index + 1);
        if let Some(device) = parts.get(index) {
            let order = |device: &Part| Key::from_parts(std::slice::from_ref(device));
            if let Err(at) = devices.binary_search_by_key(&order(device), order) {
                devices.insert(at, device.clone());
            }
        }
        Key::from_parts(&parts).end()
    };
    for hit in view.written_under(&stem) {
        note(&hit.key);
    }
    let mut scan = Scan {
        keys_only: true,
        ..Scan::prefix(stem, KEYS_FOR_EACH)
    };
    loop {
        let (hits, mut found) = (view.scan(scan.clone())?, 0);
        for hit in hits.iter() {
            if hit.key >= scan.lower {
                (scan.lower, found) = (note(&hit.key), found + 1);
            }
        }
        if hits.len() < scan.limit {
            return Ok(devices);
        }
        scan.limit = (found * KEYS_FOR_EACH).clamp(KEYS_FOR_EACH, MOST_KEYS);
    }
}

/// The scans of a list that covers several devices, the next one last. `stems` holds a prefix for each
/// device, in storage order. `after` is the last record of the page before.
pub(crate) fn scans_of(stems: Vec<Key>, after: Option<Key>, reverse: bool) -> Vec<Scan> {
    let mut scans = Vec::new();
    for stem in stems {
        let mut scan = Scan {
            reverse,
            ..Scan::prefix(stem, 1)
        };
        // A device that the cursor has passed gets a scan with no keys, which is dropped.
        match after.clone() {
            Some(after) if reverse && after < scan.upper => resume(&mut scan, after, true),
            Some(after) if !reverse && after > scan.lower => resume(&mut scan, after, true),
            _ => {}
        }
        if scan.lower < scan.upper {
            scans.push(scan);
        }
    }
    if !reverse {
        scans.reverse();
    }
    scans
}
