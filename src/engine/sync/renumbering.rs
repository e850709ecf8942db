//! Taking a device number, and losing it to the store's original.

use super::contact::{Contact, give_up_number};
use super::log::Log;
use super::tie::{self, RETIRED, Standing, Tie};
use super::{backfill, skips};
use crate::engine::counters::key_value::position;
use crate::engine::counters::table;
use crate::engine::halt::{self, Cause};
use crate::engine::queue::{self, Spec};
use crate::engine::series::{self, SeriesOptions};
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::{Key, Part, Ruling, View};

/// The largest device number that a store asks to keep, which is the largest of PostgreSQL's `integer`.
const HIGHEST_WANTED: i64 = i32::MAX as i64;

/// The number that a store from before the tie should ask for: the highest that it has printed. A number
/// that it spelt as a text, such as "01", would be another key that prints alike, so it asks for the next.
pub(super) fn wanted_number(view: &mut View, field: &str) -> Ruling<Option<i64>> {
    let mut wanted = None;
    for definition in definitions::get(view)?.all(Kind::Series) {
        let Some(index) = position(&definition.read::<SeriesOptions>()?.by, field) else {
            continue;
        };
        for hit in table::records_under(view, Key::new(kind::SERIES).text(&definition.name))? {
            let number = match hit.key.parts().get(2 + index) {
                Some(Part::Number(number)) => Some(*number),
                Some(Part::Text(text)) => text.parse::<u32>().ok().map(|own| i64::from(own) + 1),
                None => None,
            };
            wanted = wanted.max(number.filter(|number| (1..HIGHEST_WANTED).contains(number)));
        }
    }
    // The store that this one was copied from may have printed more under that number.
    let is_copy = copy_halt(view)?.is_some();
    Ok(wanted.map(|number| number + i64::from(is_copy)))
}

/// Makes `device` the number that the store draws under, and ends a halt that only waited for that.
pub(super) fn take_number(view: &mut View, field: &str, device: i64) -> Ruling<()> {
    let (earlier, copy_halt) = (tie::get(view)?, copy_halt(view)?);
    if earlier.is_some() || copy_halt.is_some() {
        let counters = table::records_under(view, Key::new(kind::SERIES))?;
        series::drop_ranges(view, &counters)?;
    }
    let tie = Tie {
        field: (earlier.as_ref()).map_or(field.into(), |earlier| earlier.field.clone()),
        device,
        standing: Standing::Numbered,
        version: view.app_version().unwrap_or(1),
    };
    tie::put(view, &tie)?;
    view.notify(Notice::Header);
    skips::forget_waiting(view)?;
    if earlier.is_none() {
        backfill::start(view)?;
    }
    let mut contact = Contact::get(view)?;
    // The new device has reported none of the numbers that are still unsent.
    (contact.inherited, contact.reported) = (Log::get(view)?.length, contact.received);
    contact.save(view)?;

    if copy_halt.is_none() || has_sequences(view)? {
        return Ok(());
    }
    if copy_halt == Some(Cause::Restored) {
        for definition in definitions::get(view)?.all(Kind::Queue) {
            queue::resume(view, &Spec::named(&definition.name))?;
        }
    }
    halt::resume(
        view,
        &format!("Head office made this store device {device}."),
    )
}

/// Gives up the number of a store that has turned out to be a copy. A new number does not keep its
/// sequences apart from the original's, so a store that has any is halted for the app to judge.
pub(super) fn leave_to_original(view: &mut View) -> Ruling<()> {
    if tie::get(view)?.is_none() || !has_sequences(view)? {
        return give_up_number(view, true);
    }
    let reason = "Head office has heard from another copy of this store, whose sequences may have given \
                  the same numbers. Advance them past those.";
    halt::impose(view, Cause::RolledBack, reason.into())
}

pub(super) fn retire(view: &mut View) -> Ruling<()> {
    if let Some(mut tie) = tie::get(view)?.filter(|tie| tie.standing == Standing::Numbered) {
        tie.standing = Standing::Retired;
        tie::put(view, &tie)?;
        halt::halt(view, RETIRED)?;
    }
    Ok(())
}

/// Whether the store has been told that it is retired. The halt outlasts the store's number, so a store
/// that has lost its number asks for the next one as a retired device.
pub(super) fn is_retired(view: &mut View) -> Ruling<bool> {
    let has_standing = tie::get(view)?.is_some_and(|tie| tie.standing == Standing::Retired);
    Ok(has_standing || (halt::state(view)?.halt).is_some_and(|halt| halt.reason == RETIRED))
}

/// The cause of the halt in force, if it is that the store is an older copy.
fn copy_halt(view: &mut View) -> Ruling<Option<Cause>> {
    let cause = halt::state(view)?.halt.map(|halt| halt.cause);
    Ok(cause.filter(|&cause| cause != Cause::Asked))
}

fn has_sequences(view: &mut View) -> Ruling<bool> {
    Ok(definitions::get(view)?.all(Kind::Sequence).next().is_some())
}
