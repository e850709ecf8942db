//! What a restore takes over, drops, halts and refuses.

use counterfoil::engine::backup::Copied;
use counterfoil::engine::halt::{self, Cause};
use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::{self, Delay, NewJob, Spec};
use counterfoil::engine::series::{Range, SeriesOptions, When};
use counterfoil::engine::store::definitions::{self, Kind};
use counterfoil::engine::store::feature::{Binds, Feature};
use counterfoil::engine::store::header::{self, Creation, Opened};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::{Code, Key};
use fastrand::Rng;

use super::support::*;
use crate::numbering::support::*;
use crate::storage::fixture::sample;
use crate::storage::questions::{QUESTIONS, ask};
use crate::storage::sample::RANKED_JOBS;

const SAMPLE_QUEUES: [&str; 3] = ["upload", "ranked", "mail"];

fn restored_sample() -> MemoryStore {
    let mut store = store();
    restore(&mut store, "file", &back_up(&mut sample())).unwrap();
    store
}

fn is_paused(store: &mut MemoryStore, name: &'static str) -> bool {
    store
        .run(|view| queue::is_paused(view, &Spec::named(name)))
        .unwrap()
}

fn ranged() -> Books {
    Books::new(SeriesOptions {
        ranges: true,
        ..options(&["till"], None, "{till}-{n}")
    })
}

fn grant(books: &mut Books, till: &str, from: i64, to: i64) {
    let (till, range) = (
        key(&[till]),
        Range {
            from,
            to,
            expires: None,
        },
    );
    books
        .run(move |series, view| series.grant(view, &till, range, &When::default()))
        .unwrap();
}

#[test]
fn a_restored_store_answers_as_its_source_but_for_ranges_and_claims() {
    let mut store = restored_sample();
    assert_eq!(halt_in_force(&mut store).unwrap().cause, Cause::Restored);
    assert!(SAMPLE_QUEUES.iter().all(|name| is_paused(&mut store, name)));
    let refusal = store.run(halt::check).unwrap_err().message.clone();
    assert!(refusal.contains("resumeNumbering") && refusal.contains("queue.resume"));
    store.run(|view| halt::resume(view, "checked")).unwrap();
    for name in ["ranked", "mail"] {
        store
            .run(|view| queue::resume(view, &Spec::named(name)))
            .unwrap();
    }
    let source = sample().records;
    let mut differences = Vec::new();
    for (name, question) in QUESTIONS {
        let answer = ask(&store.records, question).map_err(|error| error.code);
        let expected = ask(&source, question).unwrap();
        if answer.as_ref() != Ok(&expected) {
            differences.push(name);
        }
        match name {
            "mail" => assert_eq!(answer, Ok(expected.replace("4 running", "4 ready"))),
            "next ticket" => assert_eq!(answer, Err(Code::Exhausted)),
            _ => {}
        }
    }
    assert_eq!(
        differences,
        ["next ticket", "refill", "mail", "counts", "claim mail"]
    );
}

#[test]
fn the_answer_tells_of_the_source_and_a_repeat_gets_it_again() {
    let mut source = sample();
    source.run(|view| halt::halt(view, "moving")).unwrap();
    let (records, mut store) = (back_up(&mut source), store());
    let receipt = restore(&mut store, "file", &records).unwrap();
    assert_eq!(
        (&*receipt.source_id, receipt.made_at_ms, receipt.was_halted),
        ("memory", MADE_AT_MS, true)
    );
    assert_eq!((receipt.documents, receipt.jobs), (8, RANKED_JOBS + 10));

    store.run(|view| halt::resume(view, "checked")).unwrap();
    let before = image_of(&store);
    assert_eq!(restore(&mut store, "file", &records).unwrap(), receipt);
    assert_fails(
        restore(&mut store, "another file", &records),
        Code::Conflict,
        "no counter",
    );
    assert!(image_of(&store) == before && halt_in_force(&mut store).is_none());

    // The receipt of the file before travels in a later one, and must not pass for its own.
    let mut third = crate::support::store();
    assert!(
        !restore(&mut third, "later file", &back_up(&mut store))
            .unwrap()
            .was_halted
    );
    assert_fails(
        restore(&mut third, "file", &records),
        Code::Conflict,
        "no counter",
    );
    assert_eq!(
        third.run(halt::history).unwrap(),
        store.run(halt::history).unwrap()
    );
}

#[test]
fn a_counter_or_a_job_is_in_the_way_and_an_empty_queue_or_a_halt_is_not() {
    let records = back_up(&mut sample());
    let mut counted = store();
    counted.run(|view| ids().advance(view, &[], 5)).unwrap();
    assert_fails(
        restore(&mut counted, "file", &records),
        Code::Conflict,
        "[s, ids, 0]",
    );
    let mut busy = store();
    busy.run(|view| queue::add(view, &Spec::named("own"), &[NewJob::default()]))
        .unwrap();
    assert_fails(restore(&mut busy, "file", &records), Code::Conflict, "own");

    let mut idle = store();
    idle.run(|view| queue::pause(view, &Spec::named("own"), Some(1)))
        .unwrap();
    idle.run(|view| halt::halt(view, "waiting for the file"))
        .unwrap();
    restore(&mut idle, "file", &records).unwrap();
    idle.now_ms += 1_000;
    assert!(is_paused(&mut idle, "own"));
    assert_eq!(
        idle.run(definitions::get).unwrap().all(Kind::Queue).count(),
        4
    );
    assert_eq!(halt_in_force(&mut idle).unwrap().cause, Cause::Restored);
}

#[test]
fn the_store_keeps_its_id_and_its_running_on_create() {
    let mut store = store();
    (store.records, store.admission) = Default::default();
    let Ok(Opened::Admitted(admission)) = store.run(|view| header::open(view, "own", true)) else {
        panic!("a new store admits its creator");
    };
    store.admission = Some(admission);
    restore(&mut store, "file", &back_up(&mut sample())).unwrap();
    let header = store.run(header::get).unwrap();
    assert_eq!(
        (&*header.store_id, header.creation),
        ("own", Creation::RunningIn(1))
    );
}

#[test]
fn unused_ranges_are_dropped_for_good_and_leave_no_number_missing() {
    let mut source = ranged();
    grant(&mut source, "A", 11, 20);
    source.issue(&["A"]).unwrap();
    grant(&mut source, "A", 3, 6);
    source.issue(&["A"]).unwrap();
    let tills: Vec<String> = (0..CHUNK_ITEMS).map(|till| format!("T{till}")).collect();
    tills.iter().for_each(|till| grant(&mut source, till, 1, 5));

    let mut books = ranged();
    restore(&mut books.store, "file", &back_up(&mut source.store)).unwrap();
    books.run(|_, view| halt::resume(view, "checked")).unwrap();
    assert_eq!(books.gaps(), [(1, 2, "elsewhere"), (4, 10, "elsewhere")]);
    grant(&mut books, "A", 11, 20);
    for till in tills.iter().map(String::as_str).chain(["A"]) {
        assert_fails(books.issue(&[till]), Code::Exhausted, "no granted numbers");
    }
    grant(&mut books, "A", 31, 40);
    assert_eq!(books.issue(&["A"]).unwrap().number, 31);
    assert_eq!(books.gaps()[2..], [(12, 30, "elsewhere")]);
}

#[test]
fn jobs_that_fell_due_since_the_backup_are_all_counted() {
    let mut source = store();
    let delayed = NewJob {
        delay: Delay::ForMs(1_000),
        ..NewJob::default()
    };
    let jobs = vec![delayed; 2 * CHUNK_ITEMS];
    source
        .run(move |view| queue::add(view, &Spec::named("mail"), &jobs))
        .unwrap();
    let mut store = store();
    store.now_ms += 2_000;
    let receipt = restore(&mut store, "file", &back_up(&mut source)).unwrap();
    assert_eq!(receipt.jobs, 2 * CHUNK_ITEMS as i64);
}

#[test]
fn a_newer_format_or_feature_is_refused() {
    let mut source = sample();
    let mut records = back_up(&mut source);
    records[0].1.as_mut().unwrap().bytes[0] = 4;
    assert_fails(
        restore(&mut store(), "file", &records),
        Code::NewerFormat,
        "format 4",
    );

    source
        .run(|view| header::use_feature(view, Feature::new(900, Binds::Numbering)))
        .unwrap();
    source.admission = None;
    let records = back_up(&mut source);
    assert_fails(
        restore(&mut store(), "file", &records),
        Code::NewerFormat,
        "feature",
    );
}

#[test]
fn records_that_no_backup_holds_are_refused() {
    let records = back_up(&mut sample());
    assert_fails(
        restore(&mut store(), "file", &records[1..]),
        Code::Corrupt,
        "not hold a store",
    );
    let strays = [
        Key::from_parts(&[]),
        Key::from_parts(&[]).number(1),
        Key::new("zz"),
    ];
    for key in ["b", "j", "z", ""].map(Key::new).into_iter().chain(strays) {
        let stored = Stored {
            bytes: Vec::new(),
            value: None,
        };
        let records = [&records[..], &[(key, Some(stored))]].concat();
        assert_fails(
            restore(&mut store(), "file", &records),
            Code::Corrupt,
            "not hold a store",
        );
    }
}

/// `FUZZ_ROUNDS` and `FUZZ_SEED` are those of the other parsers' fuzzing.
#[test]
fn fuzzed_records_are_refused_or_leave_a_halted_store() {
    let setting = |name| std::env::var(name).map_or(1, |text| text.parse::<u64>().expect(name));
    let (good, mut rng) = (back_up(&mut sample()), Rng::with_seed(setting("FUZZ_SEED")));
    let decoded = |(key, _): &&mut Copied| !["qp", "nd"].contains(&&*kind_of(key));
    let (inputs, mut accepted) = (300 * setting("FUZZ_ROUNDS"), 0);
    for _ in 0..inputs {
        let mut records = good.clone();
        let mut victims: Vec<_> = records.iter_mut().filter(decoded).collect();
        let (_, stored) = victims.swap_remove(rng.usize(..victims.len()));
        let bytes = &mut stored.as_mut().unwrap().bytes;
        let start = rng.usize(..=bytes.len());
        let replaced = start..bytes.len().min(start + rng.usize(..3));
        match rng.u8(..8) {
            0 => *stored = None,
            1 => drop(bytes.splice(replaced, [0xfe; 9].into_iter().chain([1]))),
            _ => drop(bytes.splice(replaced, [rng.u8(..)])),
        }
        let mut store = store();
        match restore(&mut store, "file", &records) {
            Ok(_) => {
                accepted += 1;
                assert_eq!(halt_in_force(&mut store).unwrap().cause, Cause::Restored);
            }
            Err(error) => assert!(
                matches!(error.code, Code::Corrupt | Code::NewerFormat),
                "{error:?}"
            ),
        }
    }
    assert!(0 < accepted && accepted < inputs);
}
