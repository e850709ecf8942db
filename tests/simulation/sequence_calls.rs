//! Calls on sequences. The model is the last number of each key.

use std::rc::Rc;

use counterfoil::engine::numbering::{Sequence, SequenceOptions};
use counterfoil::engine::{Code, Part};

use crate::call::{Call, assert_reply};
use crate::fold::fold;
use crate::world::World;

/// Start, step, far bound, and whether it cycles.
const SHAPES: [(i64, i64, i64, bool); 4] = [
    (1, 1, 1 << 40, false),
    (10, 3, 100, false),
    (5, -2, -1_000, false),
    (1, 1, 7, true),
];

pub fn any(world: &mut World) -> Call {
    let (shape, key) = (world.random.usize(..SHAPES.len()), world.random.i64(1..=2));
    let (start, step, bound, cycles) = SHAPES[shape];
    let (sequence, slot, parts) = (sequence(shape), (shape, key), [Part::Number(key)]);
    let title = format!("sequence {shape}, key {key}");
    // A number's place in the sequence, counted from zero.
    let place = move |number: i64| ((number - start) * step.signum()).div_euclid(step.abs());
    match world.random.u32(..10) {
        0 => Call::new(
            title + ": last",
            move |tx| sequence.last(tx, &parts),
            move |world, last| {
                assert_reply(last, Ok(world.sequences.get(&slot).copied()));
            },
        ),
        1 => {
            let last = start + step.signum() * world.random.i64(0..40);
            Call::new(
                title + ": advance",
                move |tx| sequence.advance(tx, &parts, last),
                move |world, reply| {
                    reply.unwrap();
                    let known = world.sequences.entry(slot).or_insert(last);
                    *known = if step > 0 {
                        last.max(*known)
                    } else {
                        last.min(*known)
                    };
                },
            )
        }
        2 => counters(shape),
        _ => {
            let (fewest, most) = world.pick(&[(1, 1), (1, 1), (1, 1), (4, 4), (1, 5)]);
            Call::new(
                title + ": draw",
                move |tx| sequence.draw(tx, &parts, fewest, most),
                move |world, block| {
                    let mut next = world
                        .sequences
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
                        world.sequences.insert(slot, ends.1);
                    }
                },
            )
        }
    }
}

pub fn everything() -> Vec<Call> {
    (0..SHAPES.len()).map(counters).collect()
}

fn counters(shape: usize) -> Call {
    fold(
        "sequence counters",
        sequence(shape).counters(),
        move |world, counters| {
            let found = counters
                .found
                .iter()
                .map(|line| (line.parts.clone(), line.last.unwrap()));
            let known = world.sequences.iter().filter(|(slot, _)| slot.0 == shape);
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
        cache: None,
    };
    Rc::new(Sequence::new(format!("shape {shape}"), options).unwrap())
}
