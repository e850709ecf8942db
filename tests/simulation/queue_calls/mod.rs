//! Every call on a queue, each with what the model expects of it.

mod adding;
mod claims;
mod control;
mod draining;
mod parents;
mod reads;
mod recovery;
mod schedules;
mod steps;

use std::rc::Rc;

use counterfoil::engine::queue::{JobState, Listing, Spec, Ticket, Wanted};
use counterfoil::engine::{Ruling, View};
use counterfoil::runtime::commit::Access;

pub use self::adding::*;
pub use self::claims::*;
pub use self::control::*;
pub use self::draining::*;
pub use self::parents::*;
pub use self::reads::*;
pub use self::recovery::*;
pub use self::schedules::*;
pub use self::steps::*;
use crate::app::{App, spec};
use crate::call::Call;
use crate::queue_model::QueueModel;
use crate::world::World;

pub const QUEUES: [&str; 2] = ["uploads", "mail"];
const DELAYS_MS: [i64; 5] = [0, 1, 4_000, 9_999, 600_000];

pub fn any(world: &mut World, app: &Rc<App>) {
    let queue = world.pick(&[0, 0, 0, 1]);
    let id = some_id(world, queue);
    match world.random.u32(..118) {
        0..30 => add(world, app, queue),
        30..38 => {
            let count = world.pick(&[1, 1, 5, 40]);
            claim(world, app, queue, Wanted::First(count));
        }
        38..48 => claim(world, app, queue, Wanted::Id(id)),
        48..52 => app.settle_kept_claims(),
        52..62 => app.submit(cancel(queue, id)),
        62..72 => retry(app, queue, id),
        72..74 => retry_all(app, queue, world.one_in(2)),
        74..76 => app.submit(pause(queue, world.pick(&[None, Some(3_000), Some(20_000)]))),
        76..81 => app.submit(resume(queue)),
        81..86 => get(app, queue, id),
        86..89 => counts(app, queue),
        89..92 => health(app, queue),
        92..97 => {
            let state = (!world.one_in(4)).then(|| world.pick(&JobState::ALL));
            let listing = Listing {
                state,
                only_unfinished: state.is_none() && world.one_in(2),
                group: world.one_in(3).then(|| world.pick(&["0", "1"]).into()),
                after: None,
                reverse: world.one_in(2),
                limit: world.pick(&[3, 20, 100]),
            };
            list(app, queue, listing);
        }
        97 => app.submit(configure(world, queue, None)),
        // A ticket that is not the holder's.
        98..100 => settle(app, queue, Ticket { id, token: -1 }),
        100..106 => app.submit(update(world, queue, id)),
        106 => app.submit(schedule(world, queue)),
        107 => app.submit(unschedule(queue, world.pick(&SCHEDULE_NAMES))),
        _ => await_settling(app, queue, id),
    }
}

/// Mostly that of a recent job.
pub fn some_id(world: &mut World, queue: usize) -> i64 {
    let last_id = world.queues[queue].last_id;
    let reach = world.pick(&[4, 20, last_id + 1]);
    last_id + 1 - world.random.i64(0..=reach)
}

pub fn index_of(name: &str) -> usize {
    QUEUES.iter().position(|known| *known == name).unwrap()
}

/// Begins a call that succeeded.
pub fn model(world: &mut World, queue: usize) -> &mut QueueModel {
    world.queues[queue].at(world.now_ms, None)
}

/// For a series' call that reaches a document's job. Such a call corrects the queue's clock only if it
/// writes the queue, which it does not once the job is gone.
pub fn touched(world: &mut World, queue: usize) -> &mut QueueModel {
    match world.written_queues.contains(&queue) {
        true => model(world, queue),
        false => &mut world.queues[queue],
    }
}

/// A call on a queue that must succeed.
fn call<R: 'static>(
    title: String,
    queue: usize,
    run: impl Fn(&mut View, &Spec) -> Ruling<R> + 'static,
    check: impl FnOnce(&mut World, R) + 'static,
) -> Call {
    let spec = spec(queue);
    let title = format!("{}: {title}", spec.name);
    Call::new(
        title,
        move |view| run(view, &spec),
        move |world, reply| check(world, reply.unwrap()),
    )
    .with(Access::Upkeep)
}
