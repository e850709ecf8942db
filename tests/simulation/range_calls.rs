//! The calls that give a series its ranges, and the server that answers its requests.

use counterfoil::engine::Code;
use counterfoil::engine::numbering::{Date, Range, Request};

use crate::call::{Call, assert_reply};
use crate::series_model::{RANGED, SeriesModel, Shelf, day_at, has_expired};
use crate::world::World;

pub fn grant_by_hand(world: &mut World) -> Call {
    let (shelf, _) = Shelf::any(world);
    // The server's own ranges lie between these.
    let slot = 2 * world.random.i64(0..12);
    grant(shelf, range(world, slot), None)
}

pub fn begin_refill(world: &mut World) -> Call {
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

fn grant(shelf: Shelf, range: Range, request: Option<Request>) -> Call {
    let (series, sent) = (SeriesModel::new(true).series, request.clone());
    Call::new(
        format!("grant {range:?} to {shelf:?}"),
        move |tx| match &sent {
            Some(request) => series
                .finish_refill(tx, &shelf.place(), request, range)
                .map(drop),
            None => series.grant(tx, &shelf.place().key, range, &shelf.when()),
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
