//! Tracks the store's halts, to clear this handle's cached numbers and tell its subscribers. The state
//! is read from the header and not from messages, so a tab that slept through a halt learns of it too.

use std::cell::Cell;
use std::rc::Rc;

use crate::engine::halt::{self, Cause, State};
use crate::runtime::commit::{Access, Call, Committer};
use crate::runtime::life::events::Event;
use crate::runtime::life::stage::Life;
use crate::runtime::numbering::SequenceCaches;

pub(crate) struct HaltWatch {
    life: Rc<Life>,
    committer: Rc<Committer>,
    caches: Rc<SequenceCaches>,
    /// The count of resumes and the cause of the halt, as last read. `None` before `open` has read.
    known: Cell<Option<(u32, Option<Cause>)>>,
}

impl HaltWatch {
    pub fn new(
        life: &Rc<Life>,
        committer: &Rc<Committer>,
        caches: &Rc<SequenceCaches>,
    ) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            committer: committer.clone(),
            caches: caches.clone(),
            known: Cell::default(),
        })
    }

    /// Records the state that `open` found. Subscribers hear only of later changes.
    pub fn begin_at(&self, state: &State) {
        self.known.set(Some(outline(state)));
    }

    /// Reads the halt state again. Call this whenever the header may have changed.
    pub fn look(self: &Rc<Self>) {
        let watch = self.clone();
        let call = Call::new("checking the store", Access::Read, halt::state);
        self.committer.run(call.on_reply(move |state| match state {
            Some(state) => watch.learn(state),
            None => watch.caches.clear(),
        }));
    }

    fn learn(&self, state: &State) {
        let now @ (_, cause) = outline(state);
        let before = self.known.replace(Some(now));
        if before.is_none_or(|before| before == now) {
            return;
        }
        // Clear the cached numbers after a resume as well as a halt, because the counters may have been
        // corrected since those numbers were drawn.
        self.caches.clear();
        let event = cause.map_or(Event::Resumed, |_| Event::Halted);
        self.life.events.tell_subscribers(event);
    }
}

fn outline(state: &State) -> (u32, Option<Cause>) {
    (state.resumes, state.halt.as_ref().map(|halt| halt.cause))
}
