//! Calls on sequences. The model is the last number of each key.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use counterfoil::engine::sequence::{Block, Sequence, SequenceOptions};
use counterfoil::engine::{Code, Error, Part, View};
use counterfoil::platform::{Value, task};
use counterfoil::runtime::commit::{Access, ask};
use counterfoil::runtime::numbering::{Draw, Drawn};

use crate::app::{App, sleep};
use crate::call::{Call, assert_reply};
use crate::fold::fold;
use crate::halt_calls::{self, HaltModel};
use crate::world::World;

/// Start, step, far bound, and whether it cycles.
const SHAPES: [(i64, i64, i64, bool); 5] = [
    (1, 1, 1 << 40, false),
    (10, 3, 100, false),
    (5, -2, -1_000, false),
    (1, 1, 7, true),
    (1, 1, 1 << 40, false),
];
const CACHED: usize = 4;

/// A shape and a key.
type Slot = (usize, i64);

#[derive(Default)]
pub struct SequenceModel {
    last: BTreeMap<Slot, i64>,
    /// Each key and number that a cache has drawn and not yet given out.
    cached: BTreeSet<(i64, i64)>,
    pub halts: HaltModel,
}

pub fn any(world: &mut World, app: &Rc<App>) {
    halt_calls::at_times(world, app);
    match world.random.u32(..12) {
        0 => {
            let shape = world.random.usize(..SHAPES.len());
            counters(world, app, shape);
        }
        1..5 => next_cached(app, world.random.i64(1..=2), 0),
        5 => advance_cached(world, app),
        _ => app.submit(any_rule(world)),
    }
}

pub fn any_rule(world: &mut World) -> Call {
    let slot = (world.random.usize(..SHAPES.len()), world.random.i64(1..=2));
    let (start, step, ..) = SHAPES[slot.0];
    let (sequence, key, title) = (
        sequence(slot.0),
        [Part::Number(slot.1)],
        format!("sequence {slot:?}"),
    );
    match world.random.u32(..10) {
        0 => Call::new(
            title + ": last",
            move |view| sequence.last(view, &key),
            move |world, last| assert_reply(last, Ok(world.sequences.last.get(&slot).copied())),
        )
        .with(Access::Read),
        1 => advance(slot, start + step.signum() * world.random.i64(0..40)),
        2 | 3 => draw_and_ask(world, slot),
        _ => {
            let (fewest, most) = world.pick(&[(1, 1), (1, 1), (1, 1), (4, 4), (1, 5)]);
            Call::new(
                title + ": draw",
                move |view| sequence.draw(view, &key, fewest, most),
                move |world, block| check_draw(world, slot, (fewest, most), block),
            )
        }
    }
}

pub fn everything(world: &World, app: &Rc<App>) {
    app.submit(halt_calls::status());
    (0..SHAPES.len()).for_each(|shape| counters(world, app, shape));
}

pub fn check_cache_draw(world: &mut World, draw: &Draw, reply: Result<Option<Block>, Error>) {
    if world.sequences.halts.is_halted() {
        return assert_reply(reply, Err(Code::Halted));
    }
    let (Some(block), [Part::Number(key)]) = (reply.unwrap(), &draw.key[..]) else {
        return assert_eq!(draw.most, 0);
    };
    check_draw(world, (CACHED, *key), (1, draw.most), Ok(block));
    world
        .sequences
        .cached
        .extend((block.from..=block.to()).map(|number| (*key, number)));
}

/// Shows the app its number before the commit, as a chain's link will. A throw or a timeout must
/// spend nothing.
fn draw_and_ask(world: &mut World, (_, key): Slot) -> Call {
    const TIMEOUT_MS: i64 = 200;
    let (sequence, wait_ms, throws) = (
        sequence(0),
        world.pick(&[0, 0, 10, 80, 5_000]),
        world.one_in(5),
    );
    let run = move |view: &mut View| {
        let block = sequence.draw(view, &[Part::Number(key)], 1, 1)?;
        let echo = move || {
            Ok(task::promise(async move {
                sleep(wait_ms).await;
                if throws {
                    Err(Value::Undefined)
                } else {
                    Ok(Value::Number(block.from as u64))
                }
            }))
        };
        let echoed =
            ask(view, "echo", TIMEOUT_MS, echo)?.map_err(|_| Error::invalid("It threw."))?;
        Ok((block, echoed))
    };
    Call::new("draw and ask".into(), run, move |world, reply| {
        world.count("app asked", 1);
        match reply {
            Ok((block, echoed)) => {
                assert!(matches!(echoed, Value::Number(number) if number as i64 == block.from));
                check_draw(world, (0, key), (1, 1), Ok(block));
            }
            Err(error) if world.sequences.halts.is_halted() => assert_eq!(error.code, Code::Halted),
            // A throttled or frozen tab can run out of time with any answer.
            Err(error) => assert!(throws || error.code == Code::Timeout, "{error:?}"),
        }
    })
}

fn advance(slot: Slot, last: i64) -> Call {
    let sequence = sequence(slot.0);
    Call::new(
        format!("sequence {slot:?}: advance"),
        move |view| sequence.advance(view, &[Part::Number(slot.1)], last),
        move |world, reply| {
            reply.unwrap();
            let further = if SHAPES[slot.0].1 > 0 {
                i64::max
            } else {
                i64::min
            };
            let known = world.sequences.last.entry(slot).or_insert(last);
            *known = further(*known, last);
        },
    )
}

/// To a number that this handle may have in its cache.
fn advance_cached(world: &mut World, app: &Rc<App>) {
    let key = world.random.i64(1..=2);
    let drawn = world.sequences.last.get(&(CACHED, key)).unwrap_or(&0);
    let last = (drawn - world.random.i64(0..4)).max(1);
    app.call("advance, cached".into(), async move |app, handle| {
        let caches = &handle.sequence_caches;
        caches.advance(&sequence(CACHED), &[Part::Number(key)], last);
        let call = advance((CACHED, key), last).for_runtime();
        if handle.committer.run(call).await.is_ok() {
            next_cached(&app, key, last);
        }
    });
}

fn next_cached(app: &Rc<App>, key: i64, advanced_to: i64) {
    app.call("next, cached".into(), async move |app, handle| {
        let number = match handle
            .sequence_caches
            .next(&sequence(CACHED), &[Part::Number(key)])
            .unwrap()
        {
            Drawn::Now(number) => Ok(number),
            Drawn::Later(number) => number.await,
        };
        let Ok(number) = number else { return };
        app.report(move |world| {
            world.doing = format!("giving out the cached number {number}");
            assert!(
                world.sequences.cached.remove(&(key, number)),
                "it is not committed, or was given before"
            );
            assert!(number > advanced_to, "an advance has passed it");
            world.count("cached number", 1);
        });
    });
}

fn check_draw(
    world: &mut World,
    slot: Slot,
    (fewest, most): (i64, i64),
    block: Result<Block, Error>,
) {
    if world.sequences.halts.is_halted() {
        return assert_reply(block, Err(Code::Halted));
    }
    let (start, step, bound, cycles) = SHAPES[slot.0];
    // A number's place in the sequence, counted from zero.
    let place = |number: i64| ((number - start) * step.signum()).div_euclid(step.abs());
    let mut next = world
        .sequences
        .last
        .get(&slot)
        .map_or(0, |&last| place(last) + 1);
    if cycles && next + fewest - 1 > place(bound) {
        next = 0;
    }
    let count = most.min(place(bound) - next + 1);
    let ends = (start + next * step, start + (next + count - 1) * step);
    let expected = if count < fewest {
        Err(Code::Exhausted)
    } else {
        Ok(ends)
    };
    assert_reply(block.map(|block| (block.from, block.to())), expected);
    if expected.is_ok() {
        world.sequences.last.insert(slot, ends.1);
    }
}

fn counters(world: &World, app: &Rc<App>, shape: usize) {
    fold(
        world,
        app,
        "sequence counters".into(),
        sequence(shape).counters(),
        move |world, counters| {
            let found = counters
                .found
                .iter()
                .map(|line| (line.parts.clone(), line.last.unwrap()));
            let known = world
                .sequences
                .last
                .iter()
                .filter(|(slot, _)| slot.0 == shape);
            let expected = known.map(|(slot, &last)| (vec![Part::Number(slot.1)], last));
            assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        },
    )
}

fn sequence(shape: usize) -> Rc<Sequence> {
    let (start, step, bound, cycle) = SHAPES[shape];
    let options = SequenceOptions {
        by: vec!["till".into()],
        start: Some(start),
        step: Some(step),
        min: (step < 0).then_some(bound),
        max: (step > 0).then_some(bound),
        cycle,
        cache: (shape == CACHED).then_some(4),
    };
    Rc::new(Sequence::new(format!("shape {shape}"), options).unwrap())
}
