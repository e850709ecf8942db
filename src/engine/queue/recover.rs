//! Taking back what a session held when it left, died or went silent.

use super::Spec;
use super::read::load_all;
use super::state::job::{Failure, JobState};
use super::state::root::{Queue, Running};
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::store::header::{self, Creation};
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::{Key, Ruling, Scan, SessionId, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// The session closed its store or its page, which counts as no crash.
    Left,
    /// The session's lock is free.
    Died,
    Silent,
}

/// Records that `session` left cleanly. The rule reads nothing, since a closing page has no
/// time to wait for a read.
pub fn farewell(view: &mut View, session: SessionId) -> Ruling<()> {
    view.put(farewell_key(session), ());
    Ok(())
}

/// Takes back a session's claims. This is safe to repeat, and safe even if the session is alive,
/// because its old tokens can settle nothing.
pub fn recover(view: &mut View, session: SessionId, mut departure: Departure) -> Ruling<()> {
    let farewell = farewell_key(session);
    view.want(&farewell);
    let queues = load_all(view)?;
    if view.envelope(&farewell)?.is_some() {
        departure = Departure::Left;
        view.delete(farewell);
    }
    for (name, root) in queues {
        let mut claims = root.running.clone();
        claims.retain(|running| running.session == session);
        if !claims.is_empty() {
            Queue::load(view, &Spec::named(&name))?.take_back(&claims, departure)?;
        }
    }
    header::end_creation(view, session, Creation::Abandoned)
}

/// Lists the sessions that a new session must check, which are those that hold claims or left a farewell
/// record. Each comes with whether it left a farewell. This rule scans.
pub fn sessions_to_check(view: &mut View) -> Ruling<Vec<(SessionId, bool)>> {
    let farewells = Scan {
        keys_only: true,
        ..Scan::prefix(Key::new(kind::FAREWELL), CHUNK_ITEMS)
    };
    let farewells = view.scan(farewells);
    let queues = load_all(view)?;
    let mut sessions = Vec::new();
    for hit in farewells?.iter() {
        sessions.extend(
            hit.key
                .last_number()
                .map(|session| (session as SessionId, true)),
        );
    }
    for running in queues.iter().flat_map(|(_, root)| &root.running) {
        if !sessions
            .iter()
            .any(|&(session, _)| session == running.session)
        {
            sessions.push((running.session, false));
        }
    }
    Ok(sessions)
}

fn farewell_key(session: SessionId) -> Key {
    Key::new(kind::FAREWELL).number(session as i64)
}

impl Queue<'_, '_> {
    fn take_back(mut self, claims: &[Running], departure: Departure) -> Ruling<()> {
        let is_crash = departure != Departure::Left;
        self.for_each(claims, |queue, claim| queue.requeue(claim.id, is_crash))?;
        let ids = claims.iter().map(|claim| claim.id).collect();
        let tokens = claims.iter().map(|claim| claim.token).collect();
        self.view.notify(Notice::Recovered {
            queue: self.name.into(),
            ids,
        });
        self.view.notify(Notice::Revoked {
            queue: self.name.into(),
            tokens,
            cancelled: false,
        });
        self.save(())
    }

    fn requeue(&mut self, id: i64, is_crash: bool) -> Ruling<()> {
        // The job's claim may already have ended, when the job ahead of it in its group was put back.
        if self.root.holder(id).is_none() {
            return Ok(());
        }
        let mut card = self.card(id)?;
        self.leave(id, &card)?;
        card.crashes += i64::from(is_crash);
        let is_dead = is_crash && card.crashes >= self.root.options.max_crashes;
        if is_dead {
            let failure = Failure {
                name: "Crashed".into(),
                message: format!(
                    "The job's session crashed or went silent {} times.",
                    card.crashes
                ),
            };
            self.report_death(id, &failure);
            self.record_failure(id, &mut card, failure, None);
        }
        self.place(id, card, is_dead.then_some(JobState::Dead))
    }
}
