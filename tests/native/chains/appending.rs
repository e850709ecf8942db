//! `append` and `seed`.

use counterfoil::engine::chain::*;
use counterfoil::engine::limits::MAX_SAFE_INTEGER;
use counterfoil::engine::queue::{self, Delay, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::{Code, View};

use super::support::*;
use crate::storage::sample::done;

#[test]
fn an_appended_link_keeps_its_data_among_those_of_documents() {
    let mut shop = Shop::after(1);
    let appended = shop.append("A", "closing", None).link;
    let head = shop.head("A").unwrap().unwrap();
    assert_eq!((head.seq, head.kind), (2, LinkKind::Append));
    assert_eq!(text(&head.data), "closing");
    assert_eq!(text(&head.value), text(&appended.value));
    assert_eq!(shop.sell("A", "sale").unwrap(), 3);
    assert_eq!(shop.verify(), good(3, 0, &[]));
}

#[test]
fn a_repeated_ref_gives_that_keys_first_link_back() {
    let mut shop = Shop::new();
    let calls = [("A", "first"), ("A", "first"), ("B", "third")];
    let outcomes = calls.map(|(till, data)| {
        let Appended { link, replayed } = shop.append(till, data, Some("monday"));
        shop.sell(till, "sale").unwrap();
        (link.seq, text(&link.data), replayed)
    });
    let expected = [(1, "first", false), (1, "first", true), (1, "third", false)];
    assert_eq!(
        outcomes,
        expected.map(|(seq, data, replayed)| (seq, data.into(), replayed))
    );
    let other = Append {
        doc: None,
        key: key(&["A"]),
        data: value("second"),
        reference: Some("monday".into()),
        same_data: same_text(),
        enqueue: None,
    };
    let refused = shop.run(move |chain, view| chain.append(view, &other));
    assert_fails(refused, Code::Conflict, "link 1");
}

#[test]
fn an_append_adds_its_job_once() {
    let mut shop = Shop::new();
    let call = Append {
        doc: None,
        key: key(&["A"]),
        data: value("closing"),
        reference: Some("monday".into()),
        same_data: same_text(),
        enqueue: Some(Enqueue {
            queue: Spec::named("outbox"),
            priority: 3,
            delay: Delay::None,
            group: Some("till A".into()),
        }),
    };
    for call in [call.clone(), call] {
        shop.run(move |chain, view| chain.append(view, &call))
            .unwrap();
    }
    let [job, second] = [1, 2].map(|id| {
        let get = move |view: &mut View| queue::get(view, &Spec::named("outbox"), id);
        done(shop.store().run(get).unwrap()).unwrap()
    });
    let (job, head) = (job.unwrap(), shop.head("A").unwrap().unwrap());
    assert_eq!((job.priority, job.group.as_deref()), (3, Some("till A")));
    let forged = queue::Changes {
        payload: value("forged"),
        ..Default::default()
    };
    let update = move |view: &mut View| queue::update(view, &Spec::named("outbox"), 1, &forged);
    assert_eq!(shop.store().run(update).unwrap_err().code, Code::Conflict);
    let payload = job.payload.read().unwrap().value;
    assert_eq!(text(&payload), format!("link 1 {}", text(&head.value)));
    assert!(second.is_none());
}

#[test]
fn a_seed_continues_a_chain_from_elsewhere() {
    let mut shop = Shop::new();
    shop.seed(100, "abc").unwrap();
    assert_eq!(shop.linker.calls.get(), 0);
    let head = shop.head("A").unwrap().unwrap();
    assert_eq!(
        (head.kind, text(&head.value)),
        (LinkKind::Seed, "abc".into())
    );
    assert_eq!(text(&head.data), "the old till's last");
    assert_eq!(shop.sell("A", "sale").unwrap(), 101);
    shop.seed(200, "def").unwrap();
    assert_eq!(shop.sell("A", "sale").unwrap(), 201);
    assert_eq!(shop.verify(), good(2, 0, &[100, 200]));
}

#[test]
fn a_seed_at_or_below_the_head_must_be_a_repeat() {
    let mut shop = Shop::new();
    shop.seed(100, "abc").unwrap();
    shop.sell("A", "sale").unwrap();
    let head = shop.head("A").unwrap().unwrap();
    shop.seed(100, "abc").unwrap();
    shop.seed(101, &text(&head.value)).unwrap();
    for (seq, last) in [(100, "other"), (101, "abc"), (50, "abc")] {
        assert_fails(shop.seed(seq, last), Code::Conflict, "reached link 101");
    }
    assert_fails(shop.seed(0, "abc"), Code::InvalidArgument, "seq");
    assert_eq!(shop.verify(), good(1, 0, &[100]));
}

#[test]
fn a_seed_brings_a_head_that_was_set_back_up_to_its_links() {
    let mut shop = Shop::new();
    shop.seed(100, "abc").unwrap();
    let older = shop.store().records.clone();
    shop.sell("A", "sale").unwrap();
    let last = text(&shop.head("A").unwrap().unwrap().value);
    shop.store().records.extend(
        older
            .into_iter()
            .filter(|(key, _)| key.to_string().starts_with("[c,")),
    );
    assert_fails(shop.seed(101, "other"), Code::Conflict, "reached link 101");
    shop.seed(101, &last).unwrap();
    assert_eq!(shop.sell("A", "sale").unwrap(), 102);
    assert_eq!(shop.verify(), good(2, 0, &[100]));
}

#[test]
fn a_chain_stops_at_the_last_safe_seq() {
    let mut shop = Shop::new();
    shop.seed(MAX_SAFE_INTEGER - 1, "abc").unwrap();
    assert_eq!(shop.sell("A", "sale").unwrap(), MAX_SAFE_INTEGER);
    assert_fails(shop.sell("A", "sale"), Code::LimitExceeded, "last seq");
    assert_eq!(shop.verify(), good(1, 0, &[MAX_SAFE_INTEGER - 1]));
}
