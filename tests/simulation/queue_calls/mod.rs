//! Every call on a queue, each with what the model expects of it.

mod adding;
mod claims;
mod control;
mod reads;
mod recovery;

use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{Listing, Progress, Spec, Ticket, Wanted};
use counterfoil::engine::{Code, Error, Step, Tx};

pub use self::adding::*;
pub use self::claims::*;
pub use self::control::*;
pub use self::reads::*;
pub use self::recovery::*;
use crate::call::Call;
use crate::queue_model::QueueModel;
use crate::world::World;

pub const QUEUES: [&str; 2] = ["uploads", "mail"];
const DELAYS_MS: [i64; 5] = [0, 1, 4_000, 9_999, 600_000];

pub fn any(world: &mut World) -> Call {
    let queue = world.pick(&[0, 0, 0, 1]);
    let last_id = world.queues[queue].last_id;
    let reach = world.pick(&[4, 20, last_id + 1]);
    let id = last_id + 1 - world.random.i64(0..=reach);
    match world.random.u32(..100) {
        0..30 => add(world, queue),
        30..38 => claim(
            queue,
            Wanted::First(world.pick(&[1, 1, 5, 40])),
            None,
            false,
        ),
        38..52 => claim(queue, Wanted::Id(id), None, false),
        52..62 => cancel(queue, id),
        62..72 => retry(queue, id),
        72..74 => retry_all(queue, world.one_in(2), 0),
        74..76 => pause(queue, world.pick(&[None, Some(3_000), Some(20_000)])),
        76..81 => resume(queue),
        81..86 => get(queue, id),
        86..92 => counts(queue),
        92..97 => {
            let state = world.pick(&[
                None,
                Some(Ready),
                Some(Ready),
                Some(Blocked),
                Some(Delayed),
                Some(Running),
                Some(Done),
                Some(Dead),
                Some(Cancelled),
            ]);
            list(
                queue,
                Listing {
                    state,
                    after: None,
                    reverse: world.one_in(2),
                    limit: world.pick(&[3, 20, 100]),
                },
                None,
            )
        }
        97 => configure(world, queue, None),
        // A ticket that is not the holder's.
        _ => {
            let ticket = Ticket { id, token: -1 };
            settle(world, queue, ticket)
        }
    }
}

pub fn model(world: &mut World, queue: usize) -> &mut QueueModel {
    world.queues[queue].at(world.store.now_ms, None)
}

/// A call on a queue that must succeed.
fn call<R: 'static>(
    title: String,
    queue: usize,
    run: impl Fn(&mut Tx, &Spec) -> Step<R> + 'static,
    check: impl FnOnce(&mut World, R) + 'static,
) -> Call {
    let spec = Spec::named(QUEUES[queue]);
    Call::new(
        format!("{}: {title}", spec.name),
        move |tx| run(tx, &spec),
        move |world, reply| check(world, reply.unwrap()),
    )
}

/// Bounded, because a forecast's stale records may never catch up.
fn caught_up<T>(mut rule: impl FnMut() -> Step<Progress<T>>) -> Step<T> {
    for _ in 0..32 {
        if let Progress::Done(reply) = rule()? {
            return Ok(reply);
        }
    }
    Err(Error::new(Code::Timeout, "The queue never caught up.").into())
}
