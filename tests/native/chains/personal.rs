//! A document's personal part: beside its link, in its jobs, and once it is erased.

use counterfoil::engine::document::Personal;
use counterfoil::engine::queue::{self, Failure, Job, JobState, Settlement, Spec, Wanted};
use counterfoil::engine::series::*;
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::ledger::support::upload;
use crate::storage::sample::{done, job};

fn named_sale(name: &str) -> Issue {
    Issue {
        personal: value(name),
        reference: Some("basket".into()),
        same_data: same_text(),
        enqueue: upload(),
        ..sale("A", "12.50")
    }
}

/// A shop whose one sale is in the chain, and one whose sale is not.
fn shops() -> [Shop; 2] {
    [true, false].map(|is_chained| {
        let mut shop = Shop::new();
        if !is_chained {
            shop.books.series = series_in("F", None);
        }
        shop.books.issue_with(named_sale("secret 1")).unwrap();
        shop
    })
}

fn amend(shop: &mut Shop, data: Option<&str>, personal: Option<&str>) -> Result<Found, Error> {
    let call = Amendment {
        data: data.and_then(value),
        personal: personal.and_then(value),
        reason: "typo".into(),
        enqueue: upload(),
        ..Amendment::default()
    };
    let which = Locator::Text("F-A-1".into());
    shop.books
        .run(move |series, view| series.amend_with(view, &which, &call))
}

fn parts(found: &Found) -> [String; 2] {
    [text(&found.data), text(&found.personal.value().cloned())]
}

fn upload_job(shop: &mut Shop, id: i64) -> Option<Job> {
    let found = shop
        .store()
        .run(move |view| queue::get(view, &Spec::named("uploads"), id));
    done(found.unwrap()).unwrap()
}

fn carried(shop: &mut Shop, id: i64) -> [String; 2] {
    let carried = upload_job(shop, id).unwrap().payload.read().unwrap();
    let link = carried.document.unwrap().links.issue;
    assert!(link.is_none_or(|link| link.value.is_some()));
    let (data, personal) = carried.personal.unpack(carried.value, HOST);
    [text(&data), text(&personal.value().cloned())]
}

fn settle_next(shop: &mut Shop, outcome: Settlement) {
    settle_next_after(shop, |_| {}, outcome);
}

/// Claims the next upload, calls `meanwhile` while it runs, and settles it.
fn settle_next_after(shop: &mut Shop, meanwhile: fn(&mut Shop), outcome: Settlement) {
    let spec = || Spec::named("uploads");
    let attempt = shop
        .store()
        .run(move |view| queue::claim(view, &spec(), Wanted::First(1), None, &Default::default()));
    let ticket = done(attempt.unwrap()).unwrap().claims[0].ticket;
    meanwhile(shop);
    shop.store()
        .run(move |view| queue::settle(view, &spec(), ticket, &outcome))
        .unwrap();
}

fn secrets(shop: &mut Shop) -> usize {
    shop.store().spill_head();
    let is_secret = |text: &str| text.contains("secret");
    let records = shop.store().records.values();
    records
        .filter(|stored| {
            is_secret(&text(&stored.value)) || is_secret(&String::from_utf8_lossy(&stored.bytes))
        })
        .count()
}

#[test]
fn each_job_carries_the_part_as_it_stood_until_erase_takes_it_from_them_all() {
    for mut shop in shops() {
        assert_eq!(
            parts(&amend(&mut shop, None, Some("secret 2")).unwrap()),
            ["12.50", "secret 2"]
        );
        amend(&mut shop, None, Some("secret 3")).unwrap();
        shop.books.void("F-A-1", upload()).unwrap();
        for (id, name) in [
            (1, "secret 1"),
            (2, "secret 2"),
            (3, "secret 3"),
            (4, "secret 3"),
        ] {
            assert_eq!(carried(&mut shop, id), ["12.50", name]);
        }
        let verdict = shop.verify();
        assert_eq!((verdict.first_bad, secrets(&mut shop)), (None, 3));

        let erased = shop.books.erase("F-A-1").unwrap();
        assert!(matches!(erased.personal, Personal::Erased(_)));
        assert_eq!((secrets(&mut shop), shop.verify()), (0, verdict));
        for id in 1..=4 {
            assert_eq!(carried(&mut shop, id), ["12.50", ""]);
        }
        // A repeat must not go on to take the data.
        assert_eq!(parts(&shop.books.erase("F-A-1").unwrap()), ["12.50", ""]);
    }
}

#[test]
fn a_dead_job_stays_to_be_retried_and_a_done_one_goes_with_its_result() {
    for mut shop in shops() {
        amend(&mut shop, None, Some("secret 2")).unwrap();
        settle_next(
            &mut shop,
            Settlement::Complete {
                result: value("secret echo"),
            },
        );
        let (name, message) = ("Refused".into(), "secret is no name".into());
        let refusal = Settlement::Fail {
            failure: Failure { name, message },
            details: value("secret body"),
            retry: false,
            delay_ms: None,
        };
        settle_next(&mut shop, refusal);
        shop.books.erase("F-A-1").unwrap();
        assert_eq!(secrets(&mut shop), 0);
        assert!(upload_job(&mut shop, 1).is_none());
        assert_eq!(upload_job(&mut shop, 2).unwrap().state, JobState::Dead);
        assert_eq!(carried(&mut shop, 2), ["12.50", ""]);
    }
}

fn erase_sale(shop: &mut Shop) {
    shop.books.erase("F-A-1").unwrap();
}

#[test]
fn a_run_that_began_before_the_erasure_cannot_bring_the_part_back() {
    let failure = || Failure {
        name: "Refused".into(),
        message: "secret is no name".into(),
    };
    let echo = || value("secret echo");
    let refusal = Settlement::Fail {
        failure: failure(),
        details: echo(),
        retry: false,
        delay_ms: None,
    };
    let outage = Settlement::Hindered {
        failure: failure(),
        details: echo(),
        by: queue::Hindrance::Outage { delay_ms: Some(0) },
    };
    for (outcome, state) in [
        (Settlement::Complete { result: echo() }, JobState::Done),
        (refusal, JobState::Dead),
        (Settlement::GiveUp(failure()), JobState::Dead),
        (outage, JobState::Ready),
    ] {
        for mut shop in shops() {
            settle_next_after(&mut shop, erase_sale, outcome.clone());
            assert_eq!(secrets(&mut shop), 0, "{outcome:?}");
            assert_eq!(upload_job(&mut shop, 1).unwrap().state, state);
        }
    }
}

#[test]
fn a_run_that_begins_after_the_erasure_keeps_its_result() {
    let [mut shop, _] = shops();
    settle_next_after(&mut shop, erase_sale, Settlement::RELEASE);
    let result = value("receipt 7");
    settle_next(&mut shop, Settlement::Complete { result });
    let result = upload_job(&mut shop, 1).unwrap().result.unwrap();
    assert_eq!(text(&result.read::<()>().unwrap().1), "receipt 7");
}

#[test]
fn a_result_that_another_job_still_needs_goes_with_a_later_erase() {
    let [mut shop, _] = shops();
    let parent = queue::Parent {
        queue: "uploads".into(),
        id: 1,
    };
    let child = [job("photo", |job| job.after = Some([parent].into()))];
    let photos = || Spec::named("photos");
    shop.store()
        .run(move |view| queue::add(view, &photos(), &child))
        .unwrap();
    settle_next(
        &mut shop,
        Settlement::Complete {
            result: value("secret echo"),
        },
    );
    shop.books.erase("F-A-1").unwrap();
    assert_eq!(carried(&mut shop, 1), ["12.50", ""]);
    assert!(secrets(&mut shop) > 0);
    shop.store()
        .run(move |view| queue::cancel(view, &photos(), 1))
        .unwrap();
    shop.books.erase("F-A-1").unwrap();
    assert_eq!(secrets(&mut shop), 0);
}

#[test]
fn an_amendment_keeps_the_part_that_it_leaves_out_and_cannot_bring_back_an_erased_one() {
    let [mut chained, mut plain] = shops();
    assert_fails(
        amend(&mut chained, Some("1.00"), Some("other")),
        Code::Conflict,
        "is in a chain",
    );
    assert_eq!(
        parts(&amend(&mut plain, Some("1.00"), None).unwrap()),
        ["1.00", "secret 1"]
    );
    plain.books.erase("F-A-1").unwrap();
    assert_fails(
        amend(&mut plain, None, Some("secret 2")),
        Code::Conflict,
        "has been erased",
    );
    assert_eq!(
        parts(&amend(&mut plain, Some("2.00"), None).unwrap()),
        ["2.00", ""]
    );
    assert_eq!(parts(&plain.books.erase("F-A-1").unwrap()), ["2.00", ""]);
}

#[test]
fn a_ref_is_compared_with_the_part_until_that_is_erased() {
    for mut shop in shops() {
        assert!(
            shop.books
                .issue_with(named_sale("secret 1"))
                .unwrap()
                .replayed
        );
        assert_fails(
            shop.books.issue_with(named_sale("other")),
            Code::Conflict,
            "another personal part",
        );
        shop.books.erase("F-A-1").unwrap();
        let again = shop.books.issue_with(named_sale("secret 1")).unwrap();
        assert_eq!((again.replayed, secrets(&mut shop)), (true, 0));
        assert_eq!(parts(&again.found), ["12.50", ""]);
    }
}
