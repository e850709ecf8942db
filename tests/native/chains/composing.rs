//! `compose` as the runtime calls it: inside the commit, and with a wait.

use std::cell::Cell;
use std::rc::Rc;

use counterfoil::engine::document::Document;
use counterfoil::engine::series::*;
use counterfoil::engine::{Code, Error};
use counterfoil::platform::{Alarm, Value, task, time};
use counterfoil::runtime::Handle;
use counterfoil::runtime::commit::Pending;
use counterfoil::runtime::numbering::{composer, issue, rejection};

use super::support::*;
use crate::runtime::support::{finish, kill, open_tabs};

/// Its data is 100 times its number, once `wait_ms` have passed. With no wait, it throws.
fn composed(
    handle: &Handle,
    reference: &str,
    wait_ms: i64,
    calls: &Rc<Cell<usize>>,
) -> Pending<Issued> {
    let calls = calls.clone();
    let compose = move |draft: &Document| {
        calls.update(|count| count + 1);
        let data = Value::Number(100 * draft.number as u64);
        match wait_ms {
            0 => Err("no paper".into()),
            _ => Ok(task::promise(async move {
                Alarm::new().wait_until(time::deadline_ms(wait_ms)).await;
                Ok(data)
            })),
        }
    };
    let call = Issue {
        compose: Some(composer(5_000, Rc::new(compose))),
        ..with_ref(&["A"], reference)
    };
    issue(
        &handle.committer,
        &series_in("F", None),
        Rc::new(call),
        None,
    )
}

fn data(issued: Result<Issued, Error>) -> Result<u64, Error> {
    Ok(*issued?.found.data.unwrap().downcast_ref().unwrap())
}

#[test]
fn compose_runs_once_with_the_final_number_and_not_on_a_replay() {
    let (tabs, calls) = (open_tabs(), Rc::default());
    let [(tab, handle)] = &tabs;
    let pending = tab.run(|| ["a", "b", "a"].map(|order| composed(handle, order, 10, &calls)));
    let stored = pending.map(|pending| data(finish(tab, pending)).unwrap());
    assert_eq!((stored, calls.get()), ([100, 200, 100], 2));
    kill(&tabs);
}

#[test]
fn a_compose_that_throws_or_hangs_spends_nothing_and_fails_no_other_call() {
    let (tabs, calls) = (open_tabs(), Rc::default());
    let [(tab, handle)] = &tabs;
    let waits = [("a", 1), ("b", 0), ("c", i64::MAX), ("b", 1)];
    let pending =
        tab.run(|| waits.map(|(order, wait_ms)| composed(handle, order, wait_ms, &calls)));
    let [first, thrown, hung, last] = pending.map(|pending| data(finish(tab, pending)));
    assert_eq!((first.unwrap(), last.unwrap()), (100, 200));
    assert!(matches!(rejection(thrown.unwrap_err()), Value::Text(text) if text == "no paper"));
    assert_fails(hung, Code::Timeout, "compose ran past 5000 ms");
    kill(&tabs);
}
