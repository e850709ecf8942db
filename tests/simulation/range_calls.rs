//! The calls that give a series its ranges, and the server that answers its requests.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::series::{Balance, Range, RangeRequest};
use counterfoil::engine::time::Date;
use counterfoil::engine::{Code, Error};
use counterfoil::platform::{Value, task, time};
use counterfoil::runtime::numbering::{AbandonRefill, BeginRefill, FinishRefill, Supplier};

use crate::app::{App, any_of, sleep};
use crate::call::{Call, assert_reply};
use crate::series_model::{RANGED, Shelf, day_at, has_expired};
use crate::world::World;

/// Ranges expire only on multiples of this, as days do.
pub const EXPIRY_GRID_MS: i64 = 30_000;

/// The range that each request was given.
#[derive(Default)]
pub struct Server(RefCell<BTreeMap<String, Range>>);

/// In a storm the server's answer may be late, lost or an error.
pub fn source(world: &World) -> Rc<Supplier> {
    let (server, is_stormy) = (world.server.clone(), world.reports.is_stormy.clone());
    let fetch = move |request: &RangeRequest| {
        let mut answers = server.0.borrow_mut();
        let fresh = range(
            2 * answers.len() as i64 + 1,
            any_of(&[0, 1, 2, 3]),
            any_of(&[3, 10, 10]),
        );
        let answer = *answers.entry(request.id.clone()).or_insert(fresh);
        let (delay_ms, fails) = match is_stormy.get() {
            true => (
                any_of(&[0, 20, 20, 300, 5_000]),
                any_of(&[false, false, false, true]),
            ),
            false => (20, false),
        };
        Ok(task::promise(async move {
            sleep(delay_ms).await;
            if fails {
                Err(Value::Undefined)
            } else {
                Ok(Value::Range(answer))
            }
        }))
    };
    Rc::new(Supplier {
        series: world.series[RANGED].series.clone(),
        size: 10,
        prefetch_days: 7,
        timeout_ms: 1_000,
        fetch: Box::new(move |_, _, request, _| fetch(request)),
        read_answer: |answer| match answer {
            Value::Range(range) => Ok(*range),
            other => panic!("{other:?}"),
        },
    })
}

pub fn refill(world: &mut World, app: &Rc<App>) {
    let ((shelf, _), source) = (Shelf::any(world), source(world));
    app.call(format!("refill {shelf:?}"), async move |_, handle| {
        if let Ok(balance) = handle
            .supplies
            .read_balance(&source.series, &shelf.place().key, shelf.when())
            .await
        {
            _ = handle.supplies.top_up(&source, balance).await;
        }
    });
}

pub fn grant_by_hand(world: &mut World) -> Call {
    let ((shelf, _), series) = (Shelf::any(world), world.series[RANGED].series.clone());
    // The server's own ranges lie between these.
    let range = range(
        2 * world.random.i64(0..12),
        world.random.u32(..4),
        world.pick(&[3, 10, 10]),
    );
    Call::new(
        format!("grant {range:?} to {shelf:?}"),
        move |view| series.grant(view, &shelf.place().key, range, &shelf.when()),
        move |world, reply| check_grant(world, shelf, range, None, reply),
    )
}

/// Ranges in one slot overlap each other and no other.
fn range(slot: i64, expiry: u32, size: i64) -> Range {
    let now_ms = time::now_ms();
    Range {
        from: 10 * slot + 1,
        to: 10 * slot + size,
        expires: match expiry {
            0 => Some(Date::Instant(
                (now_ms / EXPIRY_GRID_MS + 2) * EXPIRY_GRID_MS,
            )),
            1 => Some(Date::Day(day_at(now_ms))),
            _ => None,
        },
    }
}

pub fn check_begin(
    world: &mut World,
    begin: &BeginRefill,
    reply: Result<(Option<RangeRequest>, Balance), Error>,
) {
    let (shelf, model) = (Shelf::at(&begin.place), &mut world.series[RANGED]);
    let Some(request) = reply.unwrap().0 else {
        return assert!(model.next_number(shelf, world.now_ms).is_some());
    };
    let awaited = model.book(shelf).request.get_or_insert(request.id.clone());
    assert_eq!(
        *awaited, request.id,
        "a retry has a new id, which leaks a range"
    );
}

pub fn check_finish(world: &mut World, finish: &FinishRefill, reply: Result<Balance, Error>) {
    check_grant(
        world,
        Shelf::at(&finish.place),
        finish.range,
        Some(&finish.request),
        reply.map(drop),
    );
}

pub fn check_abandon(
    world: &mut World,
    AbandonRefill(refused): &AbandonRefill,
    reply: Result<(), Error>,
) {
    reply.unwrap();
    let book = world.series[RANGED].book(Shelf::at(&refused.place));
    book.request
        .take_if(|awaited| *awaited == refused.request.id);
}

fn check_grant(
    world: &mut World,
    shelf: Shelf,
    range: Range,
    request: Option<&RangeRequest>,
    reply: Result<(), Error>,
) {
    let book = world.series[RANGED].book(shelf);
    if let Some(earlier) = book
        .granted
        .iter()
        .find(|earlier| earlier.from == range.from)
    {
        return assert_reply(
            reply,
            (earlier.to == range.to).then_some(()).ok_or(Code::Conflict),
        );
    }
    if request.is_some() && has_expired(range.expires, world.now_ms) {
        return assert_reply(reply, Err(Code::Conflict));
    }
    reply.unwrap();
    book.granted.push(range);
    book.unused
        .extend((range.from..=range.to).map(|number| (number, range.expires)));
    book.drop_expired(world.now_ms);
    if let Some(request) = request {
        book.request.take_if(|awaited| *awaited == request.id);
        world.count("range refilled", 1);
    }
}
