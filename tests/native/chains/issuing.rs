//! The links of issues and voids.

use counterfoil::engine::chain::*;
use counterfoil::engine::document::LinkStub;
use counterfoil::engine::queue::{self, Delay, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::store::definitions::Kind;
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::{Code, Key, View};

use super::support::*;

fn outbox() -> Option<Enqueue> {
    Some(Enqueue {
        queue: Spec::named("outbox"),
        priority: 0,
        delay: Delay::None,
        group: None,
    })
}

fn bytes(shop: &mut Shop) -> Vec<(Key, Vec<u8>)> {
    let records = shop.store().records.clone().into_iter();
    records.map(|(key, stored)| (key, stored.bytes)).collect()
}

#[test]
fn series_that_share_a_chain_take_turns_in_it_with_one_chain_for_each_key() {
    let mut shop = Shop::new();
    let seqs = [("F", "A"), ("R", "A"), ("F", "B"), ("F", "A")].map(|(series, till)| {
        shop.use_series(series);
        shop.sell(till, "sale").unwrap()
    });
    assert_eq!(seqs, [1, 2, 1, 3]);
    let links = shop.links().into_iter();
    let texts: Vec<_> = links.map(|link| link.draft.unwrap().0.text).collect();
    assert_eq!(texts, ["F-A-1", "R-A-1", "F-A-2", "F-B-1"]);
    assert_eq!(shop.verify(), good(3, 0, &[]));
}

#[test]
fn a_chain_with_fewer_fields_than_its_series_spans_their_keys() {
    let mut shop = Shop::with(&[], true);
    assert_eq!(["A", "B"].map(|till| shop.sell(till, "").unwrap()), [1, 2]);
}

#[test]
fn a_chain_may_not_have_a_field_that_its_series_lacks() {
    let mut series = Series::new("F".into(), options(&["shop"], None, ""), HOST).unwrap();
    let joined = series.join(Shop::new().chain);
    assert_fails(joined, Code::InvalidArgument, "[till], must be among");
}

#[test]
fn a_key_spelt_in_another_letter_case_goes_on_with_the_same_chain() {
    let mut shop = Shop::new();
    shop.sell("A", "sale").unwrap();
    shop.use_series("R");
    assert_eq!(shop.sell("a", "refund").unwrap(), 2);
    let closing = shop.append("a", "closing", None).link;
    assert_eq!((closing.seq, &closing.key[0].1), (3, &key(&["A"])[0]));
    assert_eq!(shop.verify(), good(3, 0, &[]));
}

#[test]
fn a_document_shows_its_links_wherever_it_is_read() {
    let mut shop = Shop::after(2);
    let call = with_ref(&["A"], "order");
    let issued = shop.books.issue_with(call.clone()).unwrap().found.document;
    let voided = shop.books.void("F-A-3", None).unwrap();
    let replayed = shop.books.issue_with(call).unwrap().found.document;
    let (found, listed) = (shop.books.find("F-A-3"), shop.books.documents().pop());
    let links = shop.links();
    let stored = |seq: usize| Some((seq as i64, text(&links[seq - 1].value)));
    let shown = |stub: Option<LinkStub>| stub.map(|stub| (stub.seq, text(&stub.value)));
    assert_eq!(shown(issued.links.issue), stored(3));
    for document in [voided, replayed, found.unwrap(), listed.unwrap()] {
        assert_eq!(shown(document.links.issue), stored(3));
        assert_eq!(shown(document.links.void), stored(4));
    }
    assert_eq!(links[3].reason.as_deref(), Some("mistake"));
}

#[test]
fn a_link_keeps_no_copy_of_its_documents_data() {
    let mut shop = Shop::after(1);
    shop.books.void("F-A-1", None).unwrap();
    assert!(shop.links().iter().all(|link| link.data.is_none()));
    let records = shop.store().records.values();
    let copies = records.filter(|stored| text(&stored.value).contains("sale 1"));
    assert_eq!(copies.count(), 1);
}

#[test]
fn a_job_carries_the_data_and_the_values_of_its_documents_links() {
    let mut shop = Shop::new();
    let call = Issue {
        enqueue: outbox(),
        ..sale("A", "sale")
    };
    shop.books.issue_with(call).unwrap();
    let voided = shop.books.void("F-A-1", outbox()).unwrap();
    let [of_issue, of_void] = [1, 2].map(|id| {
        let get = move |view: &mut View| queue::get(view, &Spec::named("outbox"), id);
        let job = crate::storage::sample::done(shop.store().run(get).unwrap());
        job.unwrap().unwrap().payload.read().unwrap()
    });
    let values: Vec<_> = shop.links().iter().map(|link| text(&link.value)).collect();
    for (carried, link_count) in [(&of_issue, 1), (&of_void, 2)] {
        let links = &carried.document.as_ref().unwrap().links;
        let stubs = [&links.issue, &links.void].into_iter().flatten();
        let found: Vec<_> = stubs.map(|stub| text(&stub.value)).collect();
        assert_eq!(found, values[..link_count]);
        assert_eq!(text(&carried.value), "sale");
    }
    assert_eq!(of_void.document, Some(voided));
}

#[test]
fn a_replay_and_a_second_void_ask_for_no_link() {
    let mut shop = Shop::new();
    shop.books.issue_with(with_ref(&["A"], "order")).unwrap();
    shop.books.void("F-A-1", None).unwrap();
    shop.linker.calls.set(0);
    shop.books.issue_with(with_ref(&["A"], "order")).unwrap();
    shop.books.void("F-A-1", None).unwrap();
    assert_eq!(shop.linker.calls.get(), 0);
    assert_eq!(shop.links().len(), 2);
}

#[test]
fn a_link_that_fails_spends_nothing_and_fails_no_other_call() {
    let mut shop = Shop::new();
    let issue = |data| {
        let call = Issue {
            enqueue: outbox(),
            ..sale("A", data)
        };
        let series = shop.books.series.clone();
        rule(move |view| series.issue(view, &call))
    };
    let rules = ["first", "refuse", "third"].map(issue);
    let results = shop.store().run_cohort(&rules).unwrap().into_iter();
    let outcomes: Vec<_> = results
        .map(|result| {
            let issued = result.ok()?.downcast::<Issued>().unwrap();
            let document = issued.found.document;
            Some((document.number, document.links.issue?.seq, issued.job_id?))
        })
        .collect();
    assert_eq!(outcomes, [Some((1, 1, 1)), None, Some((2, 2, 2))]);
}

#[test]
fn a_chain_without_voids_leaves_them_out() {
    let mut shop = Shop::with(&["till"], false);
    shop.sell("A", "sale").unwrap();
    let links = shop.books.void("F-A-1", None).unwrap().links;
    assert!(links.issue.is_some() && links.void.is_none());
    assert_eq!(shop.verify(), good(1, 0, &[]));
}

#[test]
fn a_handle_without_the_chain_reads_and_cannot_write() {
    let mut shop = Shop::after(1);
    let other = chain_of("other", &["till"], true, shop.linker.clone());
    let before = bytes(&mut shop);
    for chain in [None, Some(&other)] {
        shop.books.series = series_in("F", chain);
        let words = "is in the chain \"fiscal\"";
        assert_fails(shop.books.issue(&["A"]), Code::Conflict, words);
        assert_fails(shop.books.issue(&["new"]), Code::Conflict, words);
        assert_fails(shop.books.void("F-A-1", None), Code::Conflict, words);
        assert_fails(shop.books.import([row("F-A-2")]), Code::Conflict, words);
        let stub = shop.books.find("F-A-1").unwrap().links.issue.unwrap();
        assert_eq!(
            text(&stub.value),
            text(&shop.head("A").unwrap().unwrap().value)
        );
    }
    assert_eq!(bytes(&mut shop), before);
}

#[test]
fn a_series_joins_at_any_time_and_then_imports_only_repeats() {
    let mut shop = Shop::new();
    assert_eq!(shop.books.import([row("F-A-1"), row("F-A-3")]).unwrap(), 2);
    assert_eq!(shop.sell("A", "sale").unwrap(), 1);
    assert_eq!(shop.books.import([row("F-A-1"), row("F-A-3")]).unwrap(), 0);
    for text in ["F-A-2", "F-A-5", "F-B-1"] {
        let imported = shop.books.import([row("F-A-1"), row(text)]);
        assert_fails(imported, Code::Conflict, "import takes only repeats");
    }
    let links = shop.books.void("F-A-1", None).unwrap().links;
    assert_eq!((links.issue, links.void.unwrap().seq), (None, 2));
    assert_eq!(shop.verify(), good(2, 0, &[]));
}

#[test]
fn by_and_voids_are_fixed_once_stored() {
    let mut shop = Shop::after(1);
    for (by, voids, words) in [(&[][..], true, "by [till]"), (&["till"], false, "voids on")] {
        shop.chain = chain_of("fiscal", by, voids, shop.linker.clone());
        shop.use_series("F");
        assert_fails(shop.sell("A", "sale"), Code::Conflict, words);
        assert_fails(shop.books.void("F-A-1", None), Code::Conflict, words);
        assert_fails(shop.seed(9, "value"), Code::Conflict, words);
        assert_fails(shop.head("A"), Code::Conflict, words);
        assert_fails(shop.page(LinkQuery::default()), Code::Conflict, words);
    }
}

#[test]
fn a_link_is_announced() {
    let mut shop = Shop::new();
    shop.sell("A", "sale").unwrap();
    let (kind, name) = (Kind::Chain, "fiscal".into());
    assert!((shop.store().notices).contains(&Notice::Changed { kind, name }));
}

#[test]
fn a_head_that_is_lost_or_set_back_never_forks_the_chain() {
    let mut shop = Shop::after(1);
    let old_head = shop.store().spill_head()[&head_key("A")].clone();
    shop.sell("A", "sale").unwrap();
    shop.store().spill_head().insert(head_key("A"), old_head);
    assert_fails(shop.sell("A", "sale"), Code::Corrupt, "[cl, fiscal, A, 2]");
    shop.store().spill_head().remove(&head_key("A"));
    assert_fails(shop.sell("A", "sale"), Code::Corrupt, "[c, fiscal, A, 0]");
}

#[test]
fn a_lost_link_leaves_its_document_readable_and_a_seed_mends_the_chain() {
    let mut shop = Shop::after(2);
    shop.store().records.remove(&link_key("A", 2));
    let stub = shop.books.find("F-A-2").unwrap().links.issue.unwrap();
    assert!(stub.seq == 2 && stub.value.is_none());
    assert_fails(shop.sell("A", "sale"), Code::Corrupt, "[cl, fiscal, A, 2]");
    shop.seed(3, "from the server").unwrap();
    assert_eq!(shop.sell("A", "sale").unwrap(), 4);
    assert_eq!(shop.verify().first_bad, Some(2));
}
