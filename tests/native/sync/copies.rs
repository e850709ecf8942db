use counterfoil::engine::halt::{self, Cause};
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::sync::event::CounterName;
use counterfoil::engine::{Code, Part};

use super::support::*;
use crate::support::assert_fails;

#[test]
fn a_turn_is_repeated_until_it_is_answered_and_then_followed_by_a_new_one() {
    let mut books = connected();
    let lost = books.send();
    assert_eq!(
        books.answer(&lost, Answer::Failed(Failure::Offline)),
        Next::BackOff
    );
    let repeat = books.send();
    assert_eq!(repeat.0.contact.turn, lost.0.contact.turn);
    assert_eq!(books.accept(&repeat), Next::Again);
    let next = books.send();
    assert_eq!(
        next.0.contact.turn.previous,
        Some(lost.0.contact.turn.token)
    );
    assert_eq!(books.accept(&next), Next::Rest);
}

#[test]
fn a_request_that_came_late_does_not_make_the_store_a_copy() {
    let mut books = connected();
    let (late, other_tabs) = (books.send(), books.send());
    books.accept(&other_tabs);
    books.deliver();
    books.answer(&late, Answer::Stale);
    assert_eq!(books.sell(), "R-1-1");
}

#[test]
fn a_number_given_to_a_repeated_claim_waits_for_a_new_turn() {
    let mut books = till(&["device"]);
    books.store.app_version = Some(1);
    books.send();
    books.deliver();
    assert_fails(
        sell(&mut books, &["*"]),
        Code::Unregistered,
        "device number",
    );
    books.deliver();
    assert_eq!(books.sell(), "R-1-1");
}

#[test]
fn a_copy_draws_nothing_until_it_has_a_new_number_and_then_sends_what_it_sold() {
    let mut books = connected();
    books.sell();
    let sent = books.send();
    books.answer(&sent, Answer::Stale);
    assert_fails(
        sell(&mut books, &["*"]),
        Code::Unregistered,
        "device number",
    );
    books.register(2);
    assert_eq!(books.sell(), "R-2-1");
    let sent = books.send();
    assert_eq!(sent.0.contact.copy_of, Some(1));
    assert_eq!(events(&sent), ["Issue R-1-1 (10)", "Issue R-2-1 (10)"]);
    assert_eq!(drawn(&sent), ["1..1 of 1", "1..1"]);
}

#[test]
fn a_store_whose_number_was_given_away_is_no_copy() {
    let mut books = connected();
    let sent = books.send();
    books.answer(&sent, Answer::Taken);
    assert_eq!(books.send().0.contact.copy_of, None);
}

#[test]
fn the_original_skips_the_numbers_that_its_copy_printed() {
    let mut books = connected();
    books.sell();
    let counter = |series: &str| CounterName {
        series: series.into(),
        key: vec![("device".into(), Part::Number(1))],
        period: None,
    };
    let sent = books.send();
    books.accept_with(&sent, |answer| {
        answer.skips = vec![(counter("other"), 9), (counter("R"), 4)]
    });
    assert_eq!(books.sell(), "R-1-5");
    assert_eq!(books.gaps(), [(2, 4, "advanced")]);
}

#[test]
fn a_copy_with_a_sequence_stays_halted_under_its_new_number() {
    let mut books = connected();
    let tickets = Sequence::new("tickets".into(), SequenceOptions::default()).unwrap();
    books
        .store
        .run(move |view| tickets.advance(view, &[], 5))
        .unwrap();
    let sent = books.send();
    books.answer(&sent, Answer::Stale);
    books.register(2);
    let halted = books.store.run(halt::state).unwrap().halt;
    assert_eq!(halted.map(|halt| halt.cause), Some(Cause::RolledBack));
    books
        .store
        .run(|view| halt::resume(view, "checked"))
        .unwrap();
    assert_eq!(books.sell(), "R-2-1");
}

#[test]
fn a_copy_drops_its_ranges_and_the_answer_to_a_request_that_it_inherited() {
    let mut books = Books::new(SeriesOptions {
        ranges: true,
        ..SeriesOptions::default()
    });
    books.register(1);
    let place = || Place {
        key: Vec::new(),
        label: String::new(),
    };
    let ask = |books: &mut Books| {
        let request = books.run(move |series, view| series.begin_refill(view, &place(), 2));
        request.unwrap().unwrap()
    };
    let answer = |books: &mut Books, request: RangeRequest, from: i64| {
        let (to, expires) = (from + 1, None);
        let range = Range { from, to, expires };
        let balance =
            books.run(move |series, view| series.finish_refill(view, &place(), &request, range));
        balance.unwrap().remaining
    };
    let first = ask(&mut books);
    assert_eq!(answer(&mut books, first, 1), 2);
    books.numbers(2);
    let inherited = ask(&mut books);
    let sent = books.send();
    assert_eq!(events(&sent)[0], "Grant 2");
    books.answer(&sent, Answer::Stale);
    books.register(2);
    assert_eq!(answer(&mut books, inherited, 3), 0);
    assert_eq!(drawn(&books.send()), ["1..2 of 1"]);
}

#[test]
fn a_retired_device_sends_what_it_has_and_cannot_be_resumed() {
    let mut books = connected();
    let sent = books.send();
    books.sell();
    books.accept_with(&sent, |answer| answer.is_retired = true);
    books
        .store
        .run(|view| halt::resume(view, "mine now"))
        .unwrap();
    assert_fails(sell(&mut books, &["*"]), Code::Halted, "retired");
    assert_eq!(books.deliver(), ["Issue R-1-1 (10)"]);
    assert_eq!(books.state().problem, Some(Problem::Retired));
}

#[test]
fn a_store_that_lacks_what_was_delivered_in_its_name_is_a_copy() {
    let mut books = connected();
    let sent = books.send();
    books.sell();
    books.accept_with(&sent, |answer| answer.delivered = 1);
    assert!(!books.state().needs_number);
    let sent = books.send();
    books.accept_with(&sent, |answer| answer.delivered = 2);
    assert!(books.state().needs_number);
}
