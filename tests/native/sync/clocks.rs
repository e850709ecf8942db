use counterfoil::engine::Code;

use super::support::*;
use crate::support::assert_fails;

const DAY_MS: i64 = 86_400_000;

fn hear_time(books: &mut Books, time_ms: i64) {
    let sent = books.send();
    books.accept_with(&sent, |answer| answer.time_ms = time_ms);
}

#[test]
fn the_servers_time_confirms_a_clock_that_the_guard_doubts() {
    let mut books = till(&["device"]);
    books.redefine(SeriesOptions {
        max_days_ahead: Some(7),
        ..books.series.options.clone()
    });
    books.register(1);
    books.sell();
    books.store.now_ms += 400 * DAY_MS;
    assert_fails(sell(&mut books, &["*"]), Code::DateSuspect, "clock");
    books.deliver();
    assert!(books.sell().ends_with('2'));
}

#[test]
fn a_clock_that_is_over_a_day_out_is_suspect_until_it_is_set() {
    for error_ms in [3 * DAY_MS, -3 * DAY_MS] {
        let mut books = connected();
        let true_ms = books.store.now_ms;
        books.store.now_ms += error_ms;
        hear_time(&mut books, true_ms);
        assert_eq!(books.state().problem, Some(Problem::Clock));
        assert_fails(
            sell(&mut books, &["*"]),
            Code::DateSuspect,
            "head office's, which last said 2026-03-10",
        );
        books.store.now_ms = true_ms;
        assert_eq!(books.state().problem, None);
        assert_eq!(books.sell(), "R-1-1");
        books.store.now_ms += 4 * DAY_MS;
        assert_eq!(books.sell(), "R-1-2");
    }
}

#[test]
fn a_person_can_overrule_a_server_whose_own_clock_is_wrong() {
    let mut books = connected();
    let wrong_ms = books.store.now_ms + 30 * DAY_MS;
    hear_time(&mut books, wrong_ms);
    let confirmed = Issue {
        is_date_confirmed: true,
        ..sale(&["*"])
    };
    books.issue_with(confirmed).unwrap();
    hear_time(&mut books, wrong_ms);
    assert_eq!(books.sell(), "R-1-2");
}

#[test]
fn an_answer_that_waited_through_a_sleep_says_nothing_of_the_clock() {
    let mut books = connected();
    let (sent, true_ms) = (books.send(), books.store.now_ms);
    books.store.now_ms += 2 * DAY_MS;
    books.accept_with(&sent, |answer| answer.time_ms = true_ms);
    assert_eq!(books.sell(), "R-1-1");
}
