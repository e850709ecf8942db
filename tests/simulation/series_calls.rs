//! The calls that write to a series. The first series counts by itself; the second uses ranges.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::document::Voided;
use counterfoil::engine::numbering::{
    Date, Enqueue, Import, Issue, Locator, Range, Request, Row, When,
};
use counterfoil::engine::queue::{NewJob, Payload, Spec};
use counterfoil::engine::{Code, Opaque, Step};

use crate::call::{Call, assert_reply, wrap};
use crate::queue_calls::{self, QUEUES};
use crate::series_model::{SeriesModel, Shelf, day_at, has_expired};
use crate::world::{FixedZone, World};

const PLAIN: usize = 0;
const RANGED: usize = 1;

pub fn any(world: &mut World) -> Call {
    let index = world.pick(&[PLAIN, PLAIN, RANGED]);
    match world.random.u32(..20) {
        0..11 => issue(world, index),
        11..14 => void(world, index),
        14 => advance(world),
        15..17 => import(world),
        17 => {
            let (shelf, _) = Shelf::any(world);
            // The server's own ranges lie between these.
            let slot = 2 * world.random.i64(0..12);
            let range = range(world, slot);
            grant(shelf, range, None)
        }
        _ => begin_refill(world),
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

fn when(shelf: Shelf) -> When {
    When {
        date: None,
        label: Some(shelf.place().label),
    }
}

fn advance(world: &mut World) -> Call {
    let (shelf, _) = Shelf::any(world);
    let (series, last) = (world.series[PLAIN].series.clone(), nearby(world, shelf));
    Call::new(
        format!("advance {shelf:?} to {last}"),
        move |tx| series.advance(tx, &shelf.place().key, last, &when(shelf), None),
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

/// Ranges in one slot overlap each other and no other.
fn range(world: &mut World, slot: i64) -> Range {
    let now_ms = world.store.now_ms;
    Range {
        from: 10 * slot + 1,
        to: 10 * slot + world.pick(&[3, 10, 10]),
        expires: world.pick(&[
            None,
            None,
            Some(Date::Instant(now_ms + 30_000)),
            Some(Date::Day(day_at(now_ms))),
        ]),
    }
}

fn begin_refill(world: &mut World) -> Call {
    let ((shelf, _), series) = (Shelf::any(world), world.series[RANGED].series.clone());
    Call::new(
        format!("begin a refill of {shelf:?}"),
        move |tx| series.begin_refill(tx, &shelf.place(), 10),
        move |world, request| {
            let Some(request) = request.unwrap() else {
                return assert!(
                    world.series[RANGED]
                        .next_number(shelf, world.store.now_ms)
                        .is_some()
                );
            };
            let awaited = world.series[RANGED]
                .book(shelf)
                .request
                .get_or_insert(request.id.clone());
            assert_eq!(
                *awaited, request.id,
                "a retry has a new id, which leaks a range"
            );
            let slot = 2 * world.series[RANGED].answers.len() as i64 + 1;
            let fresh = range(world, slot);
            let answer = *world.series[RANGED]
                .answers
                .entry(request.id.clone())
                .or_insert(fresh);
            // The answer is lost, arrives, or arrives twice.
            for _ in 0..world.pick(&[0, 1, 1, 2]) {
                world.submit(grant(shelf, answer, Some(request.clone())));
            }
        },
    )
}

fn grant(shelf: Shelf, range: Range, request: Option<Request>) -> Call {
    let (series, sent) = (SeriesModel::new(true).series, request.clone());
    Call::new(
        format!("grant {range:?} to {shelf:?}"),
        move |tx| match &sent {
            Some(request) => series
                .finish_refill(tx, &shelf.place(), request, range)
                .map(drop),
            None => series.grant(tx, &shelf.place().key, range, &when(shelf)),
        },
        move |world, reply| {
            let book = world.series[RANGED].book(shelf);
            if let Some(earlier) = book
                .granted
                .iter()
                .find(|earlier| earlier.from == range.from)
            {
                return assert_reply(
                    reply,
                    if earlier.to == range.to {
                        Ok(())
                    } else {
                        Err(Code::Conflict)
                    },
                );
            }
            if let Some(request) = request
                .clone()
                .filter(|_| has_expired(range.expires, world.store.now_ms))
            {
                assert_reply(reply, Err(Code::Conflict));
                return world.submit(abandon_refill(shelf, request));
            }
            reply.unwrap();
            book.granted.push(range);
            book.unused
                .extend((range.from..=range.to).map(|number| (number, range.expires)));
            book.drop_expired(world.store.now_ms);
            if let Some(request) = request {
                book.request.take_if(|awaited| *awaited == request.id);
                world.count("range refilled", 1);
            }
        },
    )
}

fn abandon_refill(shelf: Shelf, request: Request) -> Call {
    let (series, sent) = (SeriesModel::new(true).series, request.clone());
    Call::new(
        format!("abandon a refill of {shelf:?}"),
        move |tx| series.abandon_refill(tx, &shelf.place(), &sent),
        move |world, reply| {
            reply.unwrap();
            let book = world.series[RANGED].book(shelf);
            book.request.take_if(|awaited| *awaited == request.id);
        },
    )
}
