//! Halting and resuming. No fault of the simulator rolls a store back, so the only halts that the
//! model knows are those that were asked for.

use std::rc::Rc;

use counterfoil::engine::halt::{self, Cause, Halt, PastHalt};
use counterfoil::runtime::commit::Access;

use crate::app::App;
use crate::call::{Call, assert_reply};
use crate::world::World;

#[derive(Default)]
pub struct HaltModel {
    halt: Option<Halt>,
    past: Vec<PastHalt>,
}

impl HaltModel {
    pub fn is_halted(&self) -> bool {
        self.halt.is_some()
    }
}

/// Halts are short, so that most calls still draw numbers.
pub fn at_times(world: &mut World, app: &Rc<App>) {
    if world.sequences.halts.is_halted() || world.one_in(100) {
        app.submit(resume(world));
    }
    if world.one_in(60) {
        app.submit(halt(world));
    }
    if world.one_in(40) {
        app.submit(status());
    }
}

pub fn status() -> Call {
    Call::new(
        "halts".into(),
        |view| Ok((halt::state(view)?.halt, halt::history(view)?)),
        |world, found| {
            let HaltModel { halt, past } = &world.sequences.halts;
            assert_reply(found, Ok((halt.clone(), past.clone())));
        },
    )
    .with(Access::Read)
}

fn halt(world: &mut World) -> Call {
    let reason = world.new_value().to_string();
    let sent = reason.clone();
    Call::new(
        "halt".into(),
        move |view| halt::halt(view, &sent),
        move |world, reply| {
            reply.unwrap();
            world.sequences.halts.halt.get_or_insert(Halt {
                cause: Cause::Asked,
                reason,
                at_ms: world.now_ms,
            });
        },
    )
    .with(Access::Upkeep)
}

fn resume(world: &mut World) -> Call {
    let resume_reason = world.new_value().to_string();
    let sent = resume_reason.clone();
    Call::new(
        "resume numbering".into(),
        move |view| halt::resume(view, &sent),
        move |world, reply| {
            reply.unwrap();
            let model = &mut world.sequences.halts;
            model.past.extend(model.halt.take().map(|halt| PastHalt {
                halt,
                resumed_at_ms: world.now_ms,
                resume_reason,
            }));
        },
    )
}
