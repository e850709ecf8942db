//! Guarded issues, misdated voids, seals, corrections and summaries.

use std::rc::Rc;

use counterfoil::engine::document::{Correction, Voided};
use counterfoil::engine::series::{Amendment, Enqueue, Found, Issue, Locator, Query, Summary};
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Error, Part};
use counterfoil::runtime::commit::Access;

use crate::app::App;
use crate::call::{Call, assert_reply, is_same_data, same_data, unwrap, wrap};
use crate::fold::fold;
use crate::journal_model::{CALENDAR, Entry, TILLS, business_day};
use crate::personal_model::{self, PersonalPart};
use crate::queue_calls;
use crate::series_calls::{enqueue, expect_job_of, lacks_void_job};
use crate::series_model::Shelf;
use crate::world::World;

pub fn any(world: &mut World, app: &Rc<App>) {
    let count = world.journal.entries.len();
    let recent = (count > 0).then(|| world.random.usize(count.saturating_sub(6)..count));
    let call = match (world.random.u32(..20), recent) {
        (0..3, Some(index)) => void(world, index),
        (3..5, Some(index)) => amend(world, index),
        (5..7, Some(_)) => {
            let index = world.random.usize(..count);
            erase(world, index)
        }
        (7, _) => seal(world),
        (8..10, _) => unseal(world),
        (10, _) => return summarise(world, app),
        _ => issue(world),
    };
    app.submit(call);
}

/// Mostly near the latest document, so that the guard and the order both matter.
fn any_day(world: &mut World) -> Day {
    let around = world.journal.latest().filter(|_| !world.one_in(5));
    let around = around.unwrap_or(business_day(world.now_ms));
    around.plus(world.pick(&[-9, -1, 0, 0, 0, 1, 3, 4, 40]))
}

fn issue(world: &mut World) -> Call {
    let (till, kind, data) = (
        world.pick(&TILLS),
        world.pick(&["F", "C"]),
        world.new_value(),
    );
    let day = (!world.one_in(3)).then(|| any_day(world));
    let personal = world.one_in(2).then(|| world.new_value());
    let call = Issue {
        personal: personal.and_then(wrap),
        key: vec![Part::Text(till.into())],
        date: day.map(Date::Day),
        reference: world
            .one_in(2)
            .then(|| world.random.u64(..=world.steps / 50).to_string()),
        data: wrap(data),
        same_data: same_data(),
        enqueue: enqueue(world),
        extras: Some(Rc::new(move |_, _| {
            Ok(vec![("kind".into(), Part::Text(kind.into()))])
        })),
        is_date_confirmed: world.one_in(6),
        ..Issue::default()
    };
    let (series, sent) = (world.journal.series.clone(), call.clone());
    Call::new(
        format!("journal: issue for {till} on {day:?}"),
        move |view| series.issue(view, &sent).map(|issued| issued.found),
        move |world, found| {
            let model = &world.journal;
            let has_ref = |entry: &&Entry| {
                call.reference.is_some() && entry.document.reference == call.reference
            };
            if let Some(first) = model.counted().find(has_ref) {
                let part = world.personal.part(&first.document);
                let is_repeat = first.document.corrections != Default::default()
                    || part.is_erased()
                    || first.data.is_some_and(|stored| is_same_data(data, stored))
                        && part.agrees_with(&call);
                let expected = (first.shelf.till == till && is_repeat).then_some(first);
                return assert_found(world, found, expected.ok_or(Code::Conflict));
            }
            if world.sequences.halts.is_halted() {
                return assert_found(world, found, Err(Code::Halted));
            }
            if day.is_none() && world.guard_refuses(&CALENDAR, call.is_date_confirmed, &found) {
                return;
            }
            let model = &world.journal;
            let day = day.unwrap_or(business_day(world.now_ms));
            let shelf = Shelf::of(till, day);
            if let Err(code) = model.check_date(shelf, day, call.is_date_confirmed) {
                return assert_found(world, found, Err(code));
            }
            let mut document = model.new_document(shelf, day, kind, world.now_ms);
            document.reference = call.reference;
            world.personal.give(&document, personal);
            let (index, data) = (model.entries.len(), Some(data));
            world.journal.entries.push(Entry {
                shelf,
                day,
                document,
                data,
                jobs: Vec::new(),
            });
            expect_change(world, index, found, call.enqueue);
        },
    )
}

fn void(world: &mut World, index: usize) -> Call {
    let (series, which) = (world.journal.series.clone(), locator(world, index));
    let (is_misdated, enqueue) = (!world.one_in(3), enqueue(world));
    let sent = enqueue.clone();
    Call::new(
        format!("journal: void {which:?}, misdated {is_misdated}"),
        move |view| series.void_as(view, &which, "void", sent.as_ref(), is_misdated),
        move |world, found| {
            let entry = &world.journal.entries[index];
            if entry
                .document
                .voided
                .as_ref()
                .is_some_and(|void| void.is_misdated >= is_misdated)
            {
                let enqueue = enqueue.filter(|_| lacks_void_job(world, &entry.document));
                return expect_change(world, index, found, enqueue);
            }
            if let Err(code) = world.journal.check_open(entry.shelf.till, entry.day) {
                return assert_found(world, found, Err(code));
            }
            let first = Voided {
                reason: "void".into(),
                at_ms: world.now_ms,
                is_misdated,
            };
            world.journal.entries[index]
                .document
                .voided
                .get_or_insert(first)
                .is_misdated = is_misdated;
            if is_misdated {
                world.note_misdated(&CALENDAR, world.journal.entries[index].day);
            }
            world.count("document misdated", is_misdated.into());
            expect_change(world, index, found, enqueue);
        },
    )
}

fn amend(world: &mut World, index: usize) -> Call {
    let (series, which) = (world.journal.series.clone(), locator(world, index));
    let (value, enqueue) = (Some(world.new_value()), enqueue(world));
    let (data, personal) = world.pick(&[(value, None), (None, value), (value, value)]);
    let sent = Amendment {
        data: data.and_then(wrap),
        personal: personal.and_then(wrap),
        reason: "amend".into(),
        enqueue: enqueue.clone(),
        ..Amendment::default()
    };
    Call::new(
        format!("journal: amend {which:?}"),
        move |view| series.amend_with(view, &which, &sent),
        move |world, found| {
            let entry = &world.journal.entries[index];
            let revives = personal.is_some() && world.personal.part(&entry.document).is_erased();
            if entry.document.voided.is_some() || entry.data.is_none() || revives {
                return assert_found(world, found, Err(Code::Conflict));
            }
            if let Err(code) = world.journal.check_open(entry.shelf.till, entry.day) {
                return assert_found(world, found, Err(code));
            }
            let entry = &mut world.journal.entries[index];
            entry.data = data.or(entry.data);
            world.personal.give(&entry.document, personal);
            entry.document.corrections.amendments += 1;
            entry.document.corrections.amended = Some(Correction {
                reason: "amend".into(),
                at_ms: world.now_ms,
            });
            for (queue, _) in entry.jobs.clone() {
                queue_calls::touched(world, queue);
            }
            world.count("document amended", 1);
            expect_change(world, index, found, enqueue);
        },
    )
}

fn erase(world: &mut World, index: usize) -> Call {
    let (series, which) = (world.journal.series.clone(), locator(world, index));
    let call = Call::new(
        format!("journal: erase {which:?}"),
        move |view| series.erase(view, &which, "erase"),
        move |world, found| {
            let entry = &world.journal.entries[index];
            if world.personal.part(&entry.document) != PersonalPart::Absent {
                personal_model::erase(world, &entry.document.clone());
                return assert_found(world, found, Ok(&world.journal.entries[index]));
            }
            let holds_back = |&job: &(usize, i64)| {
                let state = world.queues[job.0].state(job.1);
                state.is_some_and(|state| !state.is_finished()) || is_input_needed(world, job)
            };
            if entry.data.is_some() && entry.jobs.iter().any(holds_back) {
                return assert_found(world, found, Err(Code::Conflict));
            }
            let entry = &mut world.journal.entries[index];
            if entry.data.take().is_some() {
                entry.document.corrections.erased = Some(Correction {
                    reason: "erase".into(),
                    at_ms: world.now_ms,
                });
                for (queue, id) in std::mem::take(&mut entry.jobs) {
                    erase_inputs(world, (queue, id));
                    queue_calls::touched(world, queue).erase(id);
                    world.count("job erased", 1);
                }
            }
            assert_found(world, found, Ok(&world.journal.entries[index]));
        },
    );
    call.with(Access::Upkeep)
}

pub fn is_input_needed(world: &World, job: (usize, i64)) -> bool {
    let all = world.queues.iter().flat_map(|model| model.jobs.values());
    let unfinished = all.filter(|child| !child.state.is_finished());
    let mut parents = unfinished.flat_map(|child| child.parents.iter().flatten());
    parents.any(|parent| (parent.queue, parent.id) == job && parent.result.is_some())
}

pub fn erase_inputs(world: &mut World, job: (usize, i64)) {
    for model in &mut world.queues {
        let children = model.jobs.values_mut();
        for parent in children.flat_map(|child| child.parents.iter_mut().flatten()) {
            if (parent.queue, parent.id) == job && parent.result.take().is_some() {
                parent.is_erased = true;
            }
        }
    }
}

fn seal(world: &mut World) -> Call {
    let ((key, tills), day) = (any_keys(world), any_day(world));
    let (series, is_confirmed) = (world.journal.series.clone(), world.one_in(3));
    Call::new(
        format!("journal: seal {tills:?} through {day}"),
        move |view| series.seal(view, &key, Date::Day(day), is_confirmed),
        move |world, reply| {
            if world.guard_refuses(&CALENDAR, is_confirmed, &reply) {
                return;
            }
            if day > business_day(world.now_ms) {
                return assert_reply(reply, Err(Code::InvalidArgument));
            }
            reply.unwrap();
            for till in tills {
                world
                    .journal
                    .sealed
                    .entry(till)
                    .and_modify(|sealed| *sealed = (*sealed).max(Some(day)));
            }
        },
    )
}

fn unseal(world: &mut World) -> Call {
    let ((key, tills), day) = (any_keys(world), any_day(world));
    let series = world.journal.series.clone();
    Call::new(
        format!("journal: unseal {tills:?} from {day}"),
        move |view| {
            series.unseal(view, &key, Date::Day(day), "unseal")?;
            series.sealed_through(view, &[Part::Text(TILLS[0].into())])
        },
        move |world, sealed| {
            for till in tills {
                world
                    .journal
                    .sealed
                    .entry(till)
                    .and_modify(|sealed| *sealed = (*sealed).min(Some(day.plus(-1))));
            }
            assert_reply(sealed, Ok(world.journal.sealed[TILLS[0]]));
        },
    )
}

fn summarise(world: &mut World, app: &Rc<App>) {
    let day = any_day(world);
    let query = Query {
        from: Some(Date::Day(day)),
        to: Some(Date::Day(day)),
        ..Query::default()
    };
    let summary = Summary::new(world.journal.series.clone(), query).unwrap();
    fold(
        world,
        app,
        format!("journal: summary of {day}"),
        summary,
        move |world, summary| {
            let entries = || {
                world
                    .journal
                    .entries
                    .iter()
                    .filter(|entry| entry.day == day)
            };
            let mut expected: Vec<_> = entries()
                .map(|entry| (entry.shelf, entry.document.number))
                .collect();
            expected.sort_unstable();
            let numbers = summary
                .runs
                .iter()
                .flat_map(|run| (run.from..=run.to).map(|number| (Shelf::at(&run.place), number)));
            assert_eq!(numbers.collect::<Vec<_>>(), expected);
            let voided: i64 = summary.runs.iter().map(|run| run.voided).sum();
            assert_eq!(
                voided as usize,
                entries()
                    .filter(|entry| entry.document.voided.is_some())
                    .count()
            );
        },
    );
}

/// One till, or all of them.
fn any_keys(world: &mut World) -> (Vec<Part>, Vec<&'static str>) {
    match world.pick(&[None, Some(TILLS[0]), Some(TILLS[1])]) {
        Some(till) => (vec![Part::Text(till.to_lowercase())], vec![till]),
        None => (Vec::new(), TILLS.into()),
    }
}

fn locator(world: &World, index: usize) -> Locator {
    Locator::Text(world.journal.entries[index].document.text.to_lowercase())
}

fn expect_change(
    world: &mut World,
    index: usize,
    found: Result<Found, Error>,
    enqueue: Option<Enqueue>,
) {
    let entry = &world.journal.entries[index];
    assert_found(world, found, Ok(entry));
    let (document, data) = (entry.document.clone(), entry.data);
    let job = enqueue.map(|enqueue| expect_job_of(world, document, data.and_then(wrap), enqueue));
    world.journal.entries[index].jobs.extend(job);
}

#[track_caller]
fn assert_found(world: &World, found: Result<Found, Error>, expected: Result<&Entry, Code>) {
    if let Ok(Found {
        document, personal, ..
    }) = &found
    {
        assert_eq!(PersonalPart::of(personal), world.personal.part(document));
    }
    let found = found.map(|found| {
        (
            found.data.is_some().then(|| unwrap(&found.data)),
            found.document,
        )
    });
    assert_reply(
        found,
        expected.map(|entry| (entry.data, entry.document.clone())),
    );
}
