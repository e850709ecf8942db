use counterfoil::engine::queue::{Departure, recover};
use counterfoil::engine::store::header::{self, Admission, Creation, FORMAT, Opened};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error, SessionId};

use super::support::*;
use crate::storage::damage::with_checksum;
use crate::support::{assert_fails, store};

/// Gives the pass, or the session to wait for.
fn open(
    store: &mut MemoryStore,
    session: SessionId,
    has_on_create: bool,
) -> Result<Result<Admission, SessionId>, Error> {
    (store.session, store.admission) = (session, None);
    let opened =
        store.run(move |view| header::open(view, &format!("made by {session}"), has_on_create))?;
    Ok(match opened {
        Opened::Admitted(admission) => Ok(admission),
        Opened::WaitFor(creator) => Err(creator),
    })
}

fn creator(store: &mut MemoryStore, session: SessionId) -> Result<Option<SessionId>, SessionId> {
    open(store, session, true)
        .unwrap()
        .map(|admission| admission.creator)
}

fn end_creation(store: &mut MemoryStore, session: SessionId, outcome: Creation) {
    store
        .run(move |view| header::end_creation(view, session, outcome))
        .unwrap();
}

fn wiped() -> MemoryStore {
    let mut store = store();
    store.records.clear();
    store
}

#[test]
fn a_wiped_store_refuses_old_handles_even_once_it_is_made_again() {
    let mut store = wiped();
    let old = store.admission.clone();
    assert_fails(
        store.run(|view| raise(view, 1)),
        Code::StoreLost,
        "onCreate",
    );
    assert!(store.records.is_empty());
    assert_eq!(creator(&mut store, 2), Ok(Some(2)));
    store.admission = old;
    assert_fails(
        store.run(|view| raise(view, 1)),
        Code::StoreLost,
        "onCreate",
    );
}

#[test]
fn a_newer_format_is_refused_by_calls_and_by_open() {
    let mut store = store();
    let newer = with_checksum(header::key(), &[0, FORMAT as u8 + 1]);
    store.records.get_mut(header::key()).unwrap().bytes = newer;
    assert_fails(
        store.run(|view| raise(view, 1)),
        Code::NewerFormat,
        "Reload",
    );
    assert_fails(open(&mut store, 2, false), Code::NewerFormat, "Reload");
    assert_eq!(store.records.len(), 1);
}

#[test]
fn records_without_a_header_are_damage_rather_than_a_new_store() {
    let mut store = store();
    store.run(|view| raise(view, 1)).unwrap();
    store.spill_head().remove(header::key());
    assert_fails(open(&mut store, 2, true), Code::Corrupt, "damaged");
}

#[test]
fn on_create_runs_in_one_session_while_the_others_wait() {
    let mut store = wiped();
    assert_eq!(creator(&mut store, 1), Ok(Some(1)));
    assert_eq!(creator(&mut store, 2), Err(1));
    assert_eq!(open(&mut store, 3, false).unwrap().unwrap_err(), 1);
    end_creation(&mut store, 1, Creation::Finished);
    let admission = open(&mut store, 2, true).unwrap().unwrap();
    assert_eq!(
        (&*admission.store_id, admission.creator),
        ("made by 1", None)
    );
}

#[test]
fn an_abandoned_on_create_runs_again_in_the_next_session_that_has_one() {
    let mut store = wiped();
    assert_eq!(creator(&mut store, 1), Ok(Some(1)));
    end_creation(&mut store, 1, Creation::Abandoned);
    assert_eq!(open(&mut store, 2, false).unwrap().unwrap().creator, None);
    assert_eq!(creator(&mut store, 3), Ok(Some(3)));
}

#[test]
fn a_store_made_without_on_create_gets_it_from_a_later_open() {
    let mut store = wiped();
    open(&mut store, 1, false).unwrap().unwrap();
    assert_eq!(creator(&mut store, 2), Ok(Some(2)));
    end_creation(&mut store, 2, Creation::Finished);
    assert_eq!(creator(&mut store, 3), Ok(None));
}

#[test]
fn a_silent_creator_is_taken_over_and_fenced_out() {
    let mut store = wiped();
    let silent = open(&mut store, 1, true).unwrap().unwrap();
    store
        .run(|view| recover(view, 1, Departure::Silent))
        .unwrap();
    assert_eq!(creator(&mut store, 2), Ok(Some(2)));
    end_creation(&mut store, 1, Creation::Finished);
    assert_eq!(creator(&mut store, 3), Err(2));
    store.admission = Some(silent);
    assert_fails(
        store.run(|view| raise(view, 1)),
        Code::Aborted,
        "lost its turn",
    );
}
