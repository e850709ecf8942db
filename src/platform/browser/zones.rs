//! Time zones and Unicode, from the host's own tables.
//!
//! Tables of our own would not fit in the wasm. Zones are compared by their offsets, because WebKit keeps
//! the aliases of one zone apart. `Temporal` would start sooner than `Intl.DateTimeFormat`, but WebKit lacks
//! it, and the date that decides a number's period should have one source.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, JsString, Object, Reflect};
use wasm_bindgen::prelude::*;

use super::property;
use super::size::size_of;
use super::time::now_ms;
use super::value::from_opaque;
use crate::engine::limits::{CHUNK_BYTES, ZONES_KEPT};
use crate::engine::store::locale::Locale;
use crate::engine::{Error, Opaque};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Intl)]
    type DateTimeFormat;
    #[wasm_bindgen(catch, constructor, js_namespace = Intl)]
    fn new(locale: &str, options: &Object) -> Result<DateTimeFormat, JsValue>;
    #[wasm_bindgen(catch, method)]
    fn format(this: &DateTimeFormat, instant_ms: f64) -> Result<String, JsValue>;
    #[wasm_bindgen(method, js_name = resolvedOptions)]
    fn resolved_options(this: &DateTimeFormat) -> JsValue;
}

pub struct HostLocale;

/// A time zone's cached formatter and offsets. Making a formatter takes far longer than a commit, and
/// even using one takes longer than the rest of `issue`.
struct Zone {
    name: String,
    formatter: DateTimeFormat,
    /// The seconds last asked about, newest first, and their offsets. Offsets change only on a whole second.
    latest: Vec<(i64, i64)>,
}

thread_local! {
    static ZONES: RefCell<Vec<Zone>> = const { RefCell::new(Vec::new()) };
    /// The device's zone, and the second in which it was looked up.
    static DEVICE: RefCell<Option<(i64, String)>> = const { RefCell::new(None) };
}

const UTC: &str = "UTC";
/// How many offsets each zone caches. An `issue` needs the current one, and its check of the clock needs
/// a few others.
const SECONDS_KEPT: usize = 8;

impl Locale for HostLocale {
    fn offset_ms(&self, zone: &str, instant_ms: i64) -> Option<i64> {
        if zone == UTC {
            return Some(0);
        }
        let second = instant_ms.div_euclid(1_000);
        ZONES.with_borrow_mut(|zones| {
            let zone = find(zones, zone)?;
            if let Some(&(_, offset_ms)) = zone.latest.iter().find(|(asked, _)| *asked == second) {
                return Some(offset_ms);
            }
            let offset_ms = read_offset_ms(&zone.formatter.format(instant_ms as f64).ok()?)?;
            zone.latest.truncate(SECONDS_KEPT - 1);
            zone.latest.insert(0, (second, offset_ms));
            Some(offset_ms)
        })
    }

    fn device_zone(&self) -> String {
        let second = now_ms() / 1_000;
        DEVICE.with_borrow_mut(|device| {
            device.take_if(|(asked, _)| *asked != second);
            let look_up = || {
                let name = name_of(&formatter(&JsValue::UNDEFINED)?)?;
                // A device with no zone set reports "Etc/Unknown", which `Intl` itself refuses.
                self.canonical_zone(&name)
            };
            let (_, zone) = device.get_or_insert_with(|| (second, look_up().unwrap_or(UTC.into())));
            zone.clone()
        })
    }

    fn canonical_zone(&self, zone: &str) -> Option<String> {
        if zone == UTC {
            return Some(UTC.into());
        }
        ZONES.with_borrow_mut(|zones| name_of(&find(zones, zone)?.formatter))
    }

    fn normalize(&self, text: &str) -> String {
        JsString::from(text).normalize("NFC").into()
    }

    fn upper_case(&self, letter: char) -> char {
        let lower = JsString::from(letter).to_lower_case();
        // The capital of "ß" is two letters, so in such a case the lower-case letter is used instead.
        let single = lower.to_upper_case().as_char().or_else(|| lower.as_char());
        single.unwrap_or(letter)
    }

    fn size_of(&self, value: &Opaque) -> usize {
        size_of(&from_opaque(Some(value)), CHUNK_BYTES)
    }

    fn check_sendable(&self, name: &str, value: &Opaque, most_bytes: usize) -> Result<(), Error> {
        super::sendable::check(name, value, most_bytes)
    }

    fn pair(&self, [one, other]: [Option<Opaque>; 2]) -> Opaque {
        let pair = Array::of2(&from_opaque(one.as_ref()), &from_opaque(other.as_ref()));
        Rc::new(JsValue::from(pair))
    }

    fn unpair(&self, pair: &Opaque) -> [Option<Opaque>; 2] {
        let pair = from_opaque(Some(pair));
        [0, 1].map(|index| {
            let value = Reflect::get_u32(&pair, index).unwrap_or_default();
            (!value.is_undefined()).then(|| Rc::new(value) as Opaque)
        })
    }
}

fn find<'a>(zones: &'a mut Vec<Zone>, name: &str) -> Option<&'a mut Zone> {
    if zones.iter().all(|zone| zone.name != name) {
        let formatter = formatter(&name.into())?;
        zones.truncate(ZONES_KEPT - 1);
        zones.insert(
            0,
            Zone {
                name: name.into(),
                formatter,
                latest: Vec::new(),
            },
        );
    }
    zones.iter_mut().find(|zone| zone.name == name)
}

fn formatter(zone: &JsValue) -> Option<DateTimeFormat> {
    let options = Object::new();
    Reflect::set(&options, &"timeZone".into(), zone).ok()?;
    Reflect::set(&options, &"timeZoneName".into(), &"longOffset".into()).ok()?;
    DateTimeFormat::new("en-US", &options).ok()
}

fn name_of(formatter: &DateTimeFormat) -> Option<String> {
    property(&formatter.resolved_options(), "timeZone").as_string()
}

/// Parses the offset from a text that ends in "GMT", "GMT+05:30" or "GMT-00:44:30".
fn read_offset_ms(text: &str) -> Option<i64> {
    let mut offset = text.rsplit_once('T')?.1.chars();
    let sign = match offset.next() {
        None => return Some(0),
        Some('+') => 1,
        Some(_) => -1,
    };
    let mut offset_ms = 0;
    for (part, unit_ms) in offset.as_str().split(':').zip([3_600_000, 60_000, 1_000]) {
        offset_ms += part.parse::<i64>().ok()? * unit_ms;
    }
    Some(sign * offset_ms)
}
