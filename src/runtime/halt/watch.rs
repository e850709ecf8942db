//! Tracks the store's halts, to clear this handle's cached numbers and tell its subscribers. The state
//! is read from the header and not from messages, so a tab that slept through a halt learns of it too.
//! The same read tells the handle of the store's device field, once another has tied the store.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::halt::{self, Cause, State};
use crate::engine::sync::tie;
use crate::engine::{Ruling, View};
use crate::runtime::commit::{Access, Call, Committer};
use crate::runtime::life::events::Event;
use crate::runtime::life::stage::Life;
use crate::runtime::numbering::SequenceCaches;

pub(crate) struct HaltWatch {
    life: Rc<Life>,
    committer: Rc<Committer>,
    caches: Rc<SequenceCaches>,
    device_field: Rc<RefCell<Option<String>>>,
    /// The count of resumes and the cause of the halt, as last read. `None` before `open` has read.
    known: Cell<Option<(u32, Option<Cause>)>>,
}

impl HaltWatch {
    pub fn new(
        life: &Rc<Life>,
        committer: &Rc<Committer>,
        caches: &Rc<SequenceCaches>,
        device_field: &Rc<RefCell<Option<String>>>,
    ) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            committer: committer.clone(),
            caches: caches.clone(),
            device_field: device_field.clone(),
            known: Cell::default(),
        })
    }

    /// Records the state that `open` found. Subscribers hear only of later changes.
    pub fn begin_at(&self, view: &mut View) -> Ruling<()> {
        let (state, device_field) = read(view)?;
        self.known.set(Some(outline(&state)));
        self.learn_field(device_field);
        Ok(())
    }

    /// Reads the halt state again. Call this whenever the header may have changed.
    pub fn look(self: &Rc<Self>) {
        let watch = self.clone();
        let call = Call::new("checking the store", Access::Read, read);
        self.committer.run(call.on_reply(move |found| match found {
            Some((state, device_field)) => {
                watch.learn_field(device_field.take());
                watch.learn(state);
            }
            None => watch.caches.clear(),
        }));
    }

    fn learn_field(&self, device_field: Option<String>) {
        // A block of numbers that was cached before the tie would outlive its device number.
        if device_field.is_some() && self.device_field.replace(device_field).is_none() {
            self.caches.clear();
        }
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

fn read(view: &mut View) -> Ruling<(State, Option<String>)> {
    Ok((halt::state(view)?, tie::get(view)?.map(|tie| tie.field)))
}

fn outline(state: &State) -> (u32, Option<Cause>) {
    (state.resumes, state.halt.as_ref().map(|halt| halt.cause))
}
