//! The calls that write to a series.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::document::Voided;
use counterfoil::engine::numbering::{Date, Enqueue, Import, Issue, Locator, Row};
use counterfoil::engine::queue::{NewJob, Payload, Spec};
use counterfoil::engine::{Code, Opaque, Step};

use crate::call::{Call, assert_reply, wrap};
use crate::queue_calls::{self, QUEUES};
use crate::range_calls;
use crate::series_model::{PLAIN, RANGED, Shelf, day_at};
use crate::world::{FixedZone, World};

pub fn any(world: &mut World) -> Call {
    let index = world.pick(&[PLAIN, PLAIN, RANGED]);
    match world.random.u32(..20) {
        0..11 => issue(world, index),
        11..14 => void(world, index),
        14 => advance(world),
        15..17 => import(world),
        17 => range_calls::grant_by_hand(world),
        _ => range_calls::begin_refill(world),
    }
}

/// A way to name a document that may or may not exist, and the place that it names.
pub fn locate(world: &mut World, index: usize) -> (Locator, Option<(Shelf, i64)>) {
    let (shelf, _) = Shelf::any(world);
    let through = world.series[index]
        .books
        .get(&shelf)
        .map_or(0, |book| book.through);
    let number = world.random.i64((through - 12).max(1)..=through + 1);
    let place = shelf.place();
    let locator = match world.random.u32(..4) {
        0 => return (Locator::Ref(reference(world)), None),
        1 => Locator::Text(shelf.text(number)),
        2 => Locator::Text(format!(" {} ", shelf.text(number).to_lowercase())),
        _ => Locator::Parts {
            key: place.key,
            label: Some(place.label),
            number,
        },
    };
    (locator, Some((shelf, number)))
}

pub fn resolve(
    world: &World,
    index: usize,
    which: &(Locator, Option<(Shelf, i64)>),
) -> Option<(Shelf, i64)> {
    match &which.0 {
        Locator::Ref(reference) => world.series[index].refs.get(reference).copied(),
        _ => which.1,
    }
}

fn reference(world: &mut World) -> String {
    format!("order-{}", world.random.u64(..=world.steps / 10))
}

fn enqueue(world: &mut World) -> Option<(usize, Enqueue)> {
    let (queue, job) = (
        world.random.usize(..QUEUES.len()),
        queue_calls::new_job(world),
    );
    let NewJob {
        priority,
        delay,
        group,
        ..
    } = job;
    let enqueue = Enqueue {
        queue: Spec::named(QUEUES[queue]),
        priority,
        delay,
        group,
    };
    world.one_in(2).then_some((queue, enqueue))
}

fn expect_job(
    world: &mut World,
    index: usize,
    address: (Shelf, i64),
    enqueue: Option<(usize, Enqueue)>,
) -> Option<i64> {
    let (
        queue,
        Enqueue {
            priority,
            delay,
            group,
            ..
        },
    ) = enqueue?;
    let entry = world.series[index].entry(address).unwrap();
    let document = entry.document.clone();
    let job = NewJob {
        group: group.or(Some(
            format!("{}/{}", document.series, document.text).into(),
        )),
        payload: Rc::new(Payload {
            document: Some(document),
        }),
        value: wrap(entry.data),
        priority,
        delay,
        ..NewJob::default()
    };
    let id = queue_calls::model(world, queue).add(&job).id;
    world.series[index]
        .entry(address)
        .unwrap()
        .jobs
        .push((queue, id));
    Some(id)
}

fn issue(world: &mut World, index: usize) -> Call {
    let ((shelf, day), data, enqueue) = (Shelf::any(world), world.new_value(), enqueue(world));
    let day = (!world.one_in(4)).then_some(day);
    let reference = world.one_in(2).then(|| reference(world));
    let call = Issue {
        key: shelf.place().key,
        date: day.map(Date::Day),
        reference: reference.clone(),
        data: wrap(data),
        enqueue: enqueue.clone().map(|(_, enqueue)| enqueue),
    };
    let series = world.series[index].series.clone();
    let title = format!("{}: issue {shelf:?} {reference:?}", series.name);
    Call::new(
        title,
        move |tx| series.issue(tx, &call),
        move |world, issued| {
            let (model, now_ms) = (&mut world.series[index], world.store.now_ms);
            if let Some(&first) = reference
                .as_ref()
                .and_then(|reference| model.refs.get(reference))
            {
                let Some(entry) = model.entry(first).filter(|_| first.0.till == shelf.till) else {
                    return assert_reply(issued.map(drop), Err(Code::Conflict));
                };
                let issued = issued.unwrap();
                entry.assert_is(&issued.found);
                assert_eq!((issued.replayed, issued.job_id), (true, None));
                return world.count("document replayed", 1);
            }
            let day = day.unwrap_or(day_at(now_ms));
            let shelf = Shelf::of(shelf.till, day);
            let Some(number) = model.next_number(shelf, now_ms) else {
                return assert_reply(issued.map(drop), Err(Code::Exhausted));
            };
            let issued = issued.unwrap();
            let mut entry = model.new_entry(shelf, number, day, data, now_ms);
            entry.document.reference = reference;
            entry.assert_is(&issued.found);
            model.book(shelf).drop_expired(now_ms);
            model.book(shelf).unused.remove(&number);
            model.store(shelf, number, entry);
            let job_id = expect_job(world, index, (shelf, number), enqueue);
            assert_eq!((issued.replayed, issued.job_id), (false, job_id));
            world.count("document issued", 1);
        },
    )
}

fn void(world: &mut World, index: usize) -> Call {
    let (which, enqueue) = (locate(world, index), enqueue(world));
    let (series, reason) = (
        world.series[index].series.clone(),
        world.new_value().to_string(),
    );
    let sent = (
        which.0.clone(),
        reason.clone(),
        enqueue.clone().map(|(_, enqueue)| enqueue),
    );
    let title = format!("{}: void {:?}", series.name, which.0);
    Call::new(
        title,
        move |tx| series.void(tx, &sent.0, &sent.1, sent.2.as_ref()),
        move |world, found| {
            let address = resolve(world, index, &which);
            let Some(entry) = address.and_then(|address| world.series[index].entry(address)) else {
                return assert_reply(found.map(drop), Err(Code::NotFound));
            };
            let is_first = entry.document.voided.is_none();
            entry.document.voided.get_or_insert(Voided {
                reason,
                at_ms: world.store.now_ms,
            });
            entry.assert_is(&found.unwrap());
            expect_job(world, index, address.unwrap(), enqueue.filter(|_| is_first));
        },
    )
}

/// A number close to the counter's last, on either side.
fn nearby(world: &mut World, shelf: Shelf) -> i64 {
    let through = world.series[PLAIN]
        .books
        .get(&shelf)
        .map_or(0, |book| book.through);
    (through + world.random.i64(-5..8)).max(1)
}

fn advance(world: &mut World) -> Call {
    let (shelf, _) = Shelf::any(world);
    let (series, last) = (world.series[PLAIN].series.clone(), nearby(world, shelf));
    Call::new(
        format!("advance {shelf:?} to {last}"),
        move |tx| series.advance(tx, &shelf.place().key, last, &shelf.when(), None),
        move |world, reply| {
            reply.unwrap();
            world.series[PLAIN].book(shelf).pass(last, "advanced");
        },
    )
}

fn import(world: &mut World) -> Call {
    let mut rows = BTreeMap::new();
    for _ in 0..world.pick(&[1, 2, 4]) {
        let (shelf, day) = Shelf::any(world);
        rows.insert((shelf, nearby(world, shelf)), day);
    }
    let series = world.series[PLAIN].series.clone();
    let same = |a: &Opaque, b: &Opaque| a.downcast_ref::<u64>() == b.downcast_ref();
    let mut import = Import::new(
        series,
        "Asia/Jakarta".into(),
        world.store.now_ms,
        same,
        &FixedZone,
    )
    .unwrap();
    for (position, (&(shelf, number), &day)) in rows.iter().rev().enumerate() {
        let row = Row {
            text: shelf.text(number),
            date: Some(Date::Day(day)),
            data: wrap(0),
            ..Row::default()
        };
        import.push(position + 1, row, &FixedZone).unwrap();
    }
    let steps = import.steps();
    Call::new(
        format!("import {rows:?}"),
        move |tx| steps.iter().map(|step| step.run(tx)).sum::<Step<i64>>(),
        move |world, imported| {
            let model = &mut world.series[PLAIN];
            let collides = rows.iter().any(|((shelf, number), day)| {
                model.books.get(shelf).is_some_and(|book| {
                    book.gaps.get(number) == Some(&"pruned")
                        || book
                            .documents
                            .get(number)
                            .is_some_and(|entry| !entry.is_imported || entry.day != *day)
                })
            });
            if collides {
                return assert_reply(imported, Err(Code::Conflict));
            }
            rows.retain(|&address, _| model.entry(address).is_none());
            assert_reply(imported, Ok(rows.len() as i64));
            for (&(shelf, number), &day) in &rows {
                let mut entry = model.new_entry(shelf, number, day, 0, world.store.now_ms);
                entry.is_imported = true;
                model.store(shelf, number, entry);
            }
            world.count("document imported", rows.len());
        },
    )
}
