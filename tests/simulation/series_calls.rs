//! The calls that write to a series.

use std::rc::Rc;

use counterfoil::engine::document::{Document, Voided};
use counterfoil::engine::queue::{NewJob, Payload, Spec};
use counterfoil::engine::series::{Enqueue, Found, Issue, Issued, Locator};
use counterfoil::engine::time::Date;
use counterfoil::engine::{Code, Error, Opaque};
use counterfoil::runtime::numbering::{self, IssueOne};

use crate::app::App;
use crate::call::{Call, assert_reply, is_same_data, same_data, unwrap, wrap};
use crate::queue_calls::{self, QUEUES};
use crate::series_model::{CALENDAR, PLAIN, RANGED, Shelf, day_at, till_of};
use crate::world::World;
use crate::{chain_calls, change_calls, import_calls, range_calls};

pub fn any(world: &mut World, app: &Rc<App>) {
    if world.one_in(4) {
        return chain_calls::any(world, app);
    }
    if world.one_in(5) {
        return app.submit(change_calls::any(world));
    }
    let index = world.pick(&[PLAIN, PLAIN, RANGED]);
    match world.random.u32(..20) {
        0..12 => issue(world, app, index),
        12..15 => app.submit(void(world, index)),
        15 => app.submit(advance(world)),
        16..18 => import_calls::import(world, app),
        18 => app.submit(range_calls::grant_by_hand(world)),
        _ => range_calls::refill(world, app),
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

pub fn enqueue(world: &mut World) -> Option<Enqueue> {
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
    world.one_in(2).then_some(enqueue)
}

fn expect_job(
    world: &mut World,
    index: usize,
    address: (Shelf, i64),
    enqueue: Option<Enqueue>,
) -> Option<i64> {
    let filed = world.series[index].filed(address).unwrap();
    let (document, data) = (filed.document.clone(), wrap(filed.data));
    let job = expect_job_of(world, document, data, enqueue?);
    world.series[index].filed(address).unwrap().jobs.push(job);
    Some(job.1)
}

/// Gives the job's queue and id.
pub fn expect_job_of(
    world: &mut World,
    document: Document,
    value: Option<Opaque>,
    enqueue: Enqueue,
) -> (usize, i64) {
    if document.voided.is_some() {
        world
            .voids_with_jobs
            .insert((document.series.clone(), document.text.clone()));
    }
    let queue = queue_calls::index_of(&enqueue.queue.name);
    let model = queue_calls::model(world, queue);
    let group = enqueue.group.or_else(|| model.group_behind(&document));
    let job = NewJob {
        group,
        payload: Rc::new(Payload {
            document: Some(document.clone()),
        }),
        value,
        priority: enqueue.priority,
        delay: enqueue.delay,
        ..NewJob::default()
    };
    let added = (queue, model.add(&job).id);
    crate::personal_model::note_job(world, &document, added);
    added
}

/// Whether a repeat of this document's void may still add a job.
pub fn lacks_void_job(world: &World, document: &Document) -> bool {
    let name = (document.series.clone(), document.text.clone());
    !world.voids_with_jobs.contains(&name)
}

pub fn new_issue(world: &mut World) -> Issue {
    let (shelf, day) = Shelf::any(world);
    Issue {
        key: shelf.place().key,
        date: (!world.one_in(4)).then_some(Date::Day(day)),
        reference: world.one_in(2).then(|| reference(world)),
        data: wrap(world.new_value()),
        same_data: same_data(),
        enqueue: enqueue(world),
        is_date_confirmed: world.one_in(3),
        ..Issue::default()
    }
}

fn issue(world: &mut World, app: &Rc<App>, index: usize) {
    let (issue, series) = (
        Rc::new(new_issue(world)),
        world.series[index].series.clone(),
    );
    let source = (index == RANGED && !world.one_in(3)).then(|| range_calls::source(world));
    app.call(
        format!("issue in {}", series.name),
        async move |app, handle| {
            let value = unwrap(&issue.data);
            let issued = match source {
                Some(source) => handle.supplies.issue(&source, issue, None).await,
                None => numbering::issue(&handle.committer, &series, issue, None).await,
            };
            app.report(move |world| {
                world.check_receipt(value, issued.map(|issued| !issued.replayed))
            });
        },
    );
}

pub fn check_issue(
    world: &mut World,
    IssueOne { series, issue }: &IssueOne,
    issued: Result<Issued, Error>,
) {
    let index = if series.options.ranges { RANGED } else { PLAIN };
    let (model, now_ms, till) = (&mut world.series[index], world.now_ms, till_of(&issue.key));
    if let Some(&first) = issue
        .reference
        .as_ref()
        .and_then(|reference| model.refs.get(reference))
    {
        let Some(filed) = model.filed(first).filter(|_| first.0.till == till) else {
            return assert_reply(issued.map(drop), Err(Code::Conflict));
        };
        if !is_same_data(unwrap(&issue.data), filed.data) {
            let error = issued.map(drop).unwrap_err();
            assert_eq!(error.code, Code::Conflict);
            filed.assert_is(Found::in_conflict(&error).unwrap());
            return world.count("ref with other data", 1);
        }
        let issued = issued.unwrap();
        filed.assert_is(&issued.found);
        assert_eq!((issued.replayed, issued.job_id), (true, None));
        return world.count("document replayed", 1);
    }
    if world.sequences.halts.is_halted() {
        return assert_reply(issued.map(drop), Err(Code::Halted));
    }
    if issue.date.is_none() && world.guard_refuses(&CALENDAR, issue.is_date_confirmed, &issued) {
        return;
    }
    let model = &mut world.series[index];
    let day = match issue.date {
        Some(Date::Day(day)) => day,
        _ => day_at(now_ms),
    };
    let (shelf, data) = (Shelf::of(till, day), unwrap(&issue.data));
    let Some(number) = model.next_number(shelf, now_ms) else {
        return assert_reply(issued.map(drop), Err(Code::Exhausted));
    };
    let issued = issued.unwrap();
    let mut filed = model.new_entry(shelf, number, day, data, now_ms);
    filed.document.reference = issue.reference.clone();
    filed.assert_is(&issued.found);
    model.book(shelf).drop_expired(now_ms);
    model.book(shelf).unused.remove(&number);
    model.store(shelf, number, filed);
    let job_id = expect_job(world, index, (shelf, number), issue.enqueue.clone());
    assert_eq!((issued.replayed, issued.job_id), (false, job_id));
    world.receipts.note_landed(data);
    world.count("document issued", 1);
}

fn void(world: &mut World, index: usize) -> Call {
    let (which, enqueue) = (locate(world, index), enqueue(world));
    let (series, reason) = (
        world.series[index].series.clone(),
        world.new_value().to_string(),
    );
    let sent = (which.0.clone(), reason.clone(), enqueue.clone());
    let title = format!("{}: void {:?}", series.name, which.0);
    Call::new(
        title,
        move |view| series.void(view, &sent.0, &sent.1, sent.2.as_ref()),
        move |world, found| {
            let address = resolve(world, index, &which);
            let Some(filed) = address.and_then(|address| world.series[index].filed(address)) else {
                return assert_reply(found.map(drop), Err(Code::NotFound));
            };
            filed.document.voided.get_or_insert(Voided {
                is_misdated: false,
                reason,
                at_ms: world.now_ms,
            });
            filed.assert_is(&found.unwrap());
            let document = filed.document.clone();
            let enqueue = enqueue.filter(|_| lacks_void_job(world, &document));
            expect_job(world, index, address.unwrap(), enqueue);
        },
    )
}

/// A number close to the counter's last, on either side.
pub fn nearby(world: &mut World, shelf: Shelf) -> i64 {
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
        move |view| series.advance(view, &shelf.place().key, last, &shelf.when(), None),
        move |world, reply| {
            reply.unwrap();
            world.series[PLAIN].book(shelf).pass(last, "advanced");
        },
    )
}
