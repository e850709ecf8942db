//! A rule that waits for the app inside its commit.

use std::cell::Cell;
use std::rc::Rc;

use counterfoil::engine::limits::ASKING_MS;
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::{Code, Error};
use counterfoil::platform::{Alarm, Value, task, time};
use counterfoil::runtime::Handle;
use counterfoil::runtime::commit::{Access, Call, Pending, ask};

use super::support::*;

const TIMEOUT_MS: i64 = 5_000;

/// Draws a number, and waits `wait_ms` for the app to hear of it.
fn draw(handle: &Handle, wait_ms: i64, asked: &Rc<Cell<usize>>) -> Pending<i64> {
    let (sequence, asked) = (
        Sequence::new("ids".into(), SequenceOptions::default()).unwrap(),
        asked.clone(),
    );
    handle
        .committer
        .run(Call::new("draw", Access::Write, move |view| {
            let (number, asked) = (sequence.next(view, &[])?, asked.clone());
            let hear = move || {
                asked.update(|count| count + 1);
                Ok(task::promise(async move {
                    Alarm::new().wait_until(time::deadline_ms(wait_ms)).await;
                    Ok(Value::Undefined)
                }))
            };
            ask(view, "hear", TIMEOUT_MS, hear)?.map_err(|_| Error::invalid(""))?;
            Ok(number)
        }))
}

#[test]
fn slow_answers_let_other_tabs_in_and_each_call_asks_once() {
    let (tabs, asked) = (open_tabs(), Rc::default());
    let [(slow_tab, slow), (other_tab, other)] = &tabs;
    let draws: Vec<_> = slow_tab.run(|| (0..64).map(|_| draw(slow, 1_000, &asked)).collect());
    let started_ms = time::steady_ms();
    let between = finish(other_tab, other_tab.run(|| draw(other, 1, &asked))).unwrap();
    assert_eq!(between, 2);
    assert!(time::steady_ms() - started_ms < 1_000 + ASKING_MS);

    let numbers: Vec<_> = draws
        .into_iter()
        .map(|draw| finish(slow_tab, draw).unwrap())
        .collect();
    assert_eq!(numbers, [1].into_iter().chain(3..=65).collect::<Vec<_>>());
    assert_eq!(asked.get(), 65);
    kill(&tabs);
}

#[test]
fn an_answer_that_never_comes_spends_nothing_and_fails_no_other_call() {
    let (tabs, asked) = (open_tabs(), Rc::default());
    let [(tab, handle)] = &tabs;
    let draws = tab.run(|| [1, i64::MAX, 1].map(|wait_ms| draw(handle, wait_ms, &asked)));
    let outcomes = draws.map(|draw| finish(tab, draw).map_err(|error| error.code));
    assert_eq!(outcomes, [Ok(1), Err(Code::Timeout), Ok(2)]);
    kill(&tabs);
}
