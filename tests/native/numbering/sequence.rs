use std::rc::Rc;

use counterfoil::engine::counters::CounterStatus;
use counterfoil::engine::counters::key_value;
use counterfoil::engine::limits::MAX_SAFE_INTEGER;
use counterfoil::engine::sequence::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error, Key, Part};

use super::support::*;

fn define(change: impl FnOnce(&mut SequenceOptions)) -> Result<Rc<Sequence>, Error> {
    let mut options = SequenceOptions::default();
    change(&mut options);
    Sequence::new("ids".into(), options).map(Rc::new)
}

fn draw(
    store: &mut MemoryStore,
    sequence: &Rc<Sequence>,
    fewest: i64,
    most: i64,
) -> Result<(i64, i64), Error> {
    let sequence = sequence.clone();
    store
        .run(move |view| sequence.draw(view, &[], fewest, most))
        .map(|block| (block.from, block.to()))
}

fn take(store: &mut MemoryStore, sequence: &Rc<Sequence>, count: usize) -> Vec<i64> {
    (0..count)
        .map(|_| draw(store, sequence, 1, 1).unwrap().0)
        .collect()
}

fn advance(store: &mut MemoryStore, sequence: &Rc<Sequence>, last: i64) -> Option<i64> {
    let sequence = sequence.clone();
    store
        .run(move |view| {
            sequence
                .advance(view, &[], last)
                .and_then(|()| sequence.last(view, &[]))
        })
        .unwrap()
}

#[test]
fn each_key_counts_on_its_own() {
    let (mut store, sequence) = (
        store(),
        define(|options| options.by = names(&["year", "type"])).unwrap(),
    );
    let numbers = FOUNDING_KEYS.map(|values| {
        let (sequence, key) = (sequence.clone(), key(&values));
        store.run(move |view| sequence.next(view, &key)).unwrap()
    });
    assert_eq!(numbers, [1, 2, 3, 1, 4, 1]);
    let line = |values: [&str; 2], last| CounterStatus {
        parts: key(&values),
        last: Some(last),
    };
    assert_eq!(
        run_fold(&mut store, sequence.counters(), |_| {})
            .unwrap()
            .0
            .found,
        [
            line(["2016", "A"], 4),
            line(["2016", "B"], 1),
            line(["2017", "A"], 1)
        ]
    );
}

#[test]
fn values_that_print_alike_are_one_value() {
    assert_eq!(
        key(&["2016", " 2016 ", "-5"]),
        [2016, 2016, -5].map(Part::Number)
    );
    assert_eq!(key(&["e\u{301}"]), key(&["é"]));
    for text in ["007", "+7", "-0", "9007199254740992"] {
        assert_eq!(key(&[text]), [Part::Text(text.into())]);
    }
}

#[test]
fn a_bad_key_is_refused_by_the_name_of_its_field() {
    let whole = |given: &[(&str, &str)]| {
        let given = given
            .iter()
            .map(|(field, value)| (field.to_string(), Part::Text(value.to_string())));
        key_value::whole(&names(&["year", "type"]), given.collect(), HOST)
    };
    assert_eq!(
        whole(&[("type", "A"), ("year", "2016")]).unwrap(),
        key(&["2016", "A"])
    );
    assert_fails(
        whole(&[("year", "1"), ("typo", "A")]),
        Code::InvalidArgument,
        "unknown field \"typo\"",
    );
    assert_fails(
        whole(&[("type", "A")]),
        Code::InvalidArgument,
        "key.year is missing",
    );
    assert_fails(
        whole(&[("year", "1")]),
        Code::InvalidArgument,
        "key.type is missing",
    );
    assert_fails(
        whole(&[("year", "1"), ("type", " ")]),
        Code::InvalidArgument,
        "key.type must not be blank",
    );
    assert_fails(
        whole(&[("year", "1"), ("type", &"x".repeat(513))]),
        Code::LimitExceeded,
        "key.type",
    );
}

#[test]
fn impossible_options_are_refused() {
    let refused = |change: fn(&mut SequenceOptions), words| {
        assert_fails(define(change).map(drop), Code::InvalidArgument, words)
    };
    refused(|options| options.step = Some(0), "step");
    refused(|options| options.cache = Some(0), "cache");
    refused(
        |options| (options.min, options.max) = (Some(5), Some(4)),
        "min (5)",
    );
    refused(
        |options| (options.start, options.max) = (Some(5), Some(4)),
        "start (5)",
    );
    refused(|options| options.start = Some(i64::MIN), "start");
    refused(|options| options.by = names(&["a", "a"]), "distinct");
}

#[test]
fn a_falling_sequence_ends_at_its_bound_or_cycles() {
    let falling = |cycle| {
        define(|options| {
            (options.start, options.step, options.cycle) = (Some(5), Some(-3), cycle);
            (options.min, options.max) = (Some(-2), Some(7));
        })
        .unwrap()
    };
    let mut store = store();
    assert_eq!(take(&mut store, &falling(false), 3), [5, 2, -1]);
    assert_fails(
        draw(&mut store, &falling(false), 1, 1),
        Code::Exhausted,
        "bound of -2",
    );
    assert_eq!(take(&mut store, &falling(true), 5), [7, 4, 1, -2, 7]);
}

#[test]
fn a_reservation_is_whole_and_a_cache_takes_what_is_left() {
    let (mut store, sequence) = (store(), define(|options| options.max = Some(10)).unwrap());
    assert_eq!(draw(&mut store, &sequence, 7, 7).unwrap(), (1, 7));
    assert_fails(
        draw(&mut store, &sequence, 4, 4),
        Code::Exhausted,
        "3 numbers left",
    );
    assert_eq!(draw(&mut store, &sequence, 1, 2).unwrap(), (8, 9));
    assert_eq!(draw(&mut store, &sequence, 1, 100).unwrap(), (10, 10));
    let cycling = define(|options| (options.max, options.cycle) = (Some(10), true)).unwrap();
    assert_eq!(draw(&mut store, &cycling, 7, 7).unwrap(), (1, 7));
    assert_eq!(draw(&mut store, &cycling, 4, 4).unwrap(), (1, 4));
    assert_fails(draw(&mut store, &cycling, 11, 11), Code::Exhausted, "");
}

#[test]
fn numbers_end_where_javascript_stops_counting_exactly() {
    let (mut store, sequence) = (
        store(),
        define(|options| options.step = Some(MAX_SAFE_INTEGER - 1)).unwrap(),
    );
    assert_fails(
        draw(&mut store, &sequence, MAX_SAFE_INTEGER, MAX_SAFE_INTEGER),
        Code::Exhausted,
        "",
    );
    assert_eq!(take(&mut store, &sequence, 2), [1, MAX_SAFE_INTEGER]);
    assert_fails(draw(&mut store, &sequence, 1, 1), Code::Exhausted, "");
}

#[test]
fn advance_never_moves_back_and_keeps_odd_numbers_odd() {
    let (mut store, odd) = (store(), define(|options| options.step = Some(2)).unwrap());
    assert_eq!(advance(&mut store, &odd, 0), None);
    assert_eq!(advance(&mut store, &odd, 10), Some(10));
    assert_eq!(advance(&mut store, &odd, 3), Some(10));
    assert_eq!(take(&mut store, &odd, 2), [11, 13]);
}

#[test]
fn start_may_change_but_step_and_by_may_not() {
    let mut store = store();
    take(&mut store, &define(|_| {}).unwrap(), 1);
    assert_eq!(
        take(
            &mut store,
            &define(|options| options.start = Some(500)).unwrap(),
            1
        ),
        [2]
    );
    assert_fails(
        draw(
            &mut store,
            &define(|options| options.step = Some(2)).unwrap(),
            1,
            1,
        ),
        Code::Conflict,
        "step 1",
    );
    assert_fails(
        draw(
            &mut store,
            &define(|options| options.by = names(&["a"])).unwrap(),
            1,
            1,
        ),
        Code::Conflict,
        "by []",
    );
}

#[test]
fn a_lost_counter_is_corrupt_and_never_starts_again() {
    let (mut store, sequence) = (store(), define(|_| {}).unwrap());
    take(&mut store, &sequence, 2);
    store
        .spill_head()
        .remove(&Key::new(kind::SEQUENCE).text("ids").number(0))
        .unwrap();
    assert_fails(draw(&mut store, &sequence, 1, 1), Code::Corrupt, "ids");
    assert_fails(
        run_fold(&mut store, sequence.counters(), |_| {}).map(drop),
        Code::Corrupt,
        "ids",
    );
}
