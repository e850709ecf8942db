//! Reading a chain back: `verify` at any time, and every link and document at the end.

use std::rc::Rc;

use counterfoil::engine::Part;
use counterfoil::engine::chain::{LinkListing, LinkQuery, Verifier};
use counterfoil::engine::limits::PAGE_ITEMS;
use counterfoil::engine::series::{Listing, Query};
use counterfoil::runtime::numbering;

use crate::app::App;
use crate::call::{unwrap, wrap};
use crate::chain_calls::TILLS;
use crate::chain_model::{AppLinker, Linked};
use crate::fold::fold;
use crate::personal_model::PersonalPart;
use crate::world::World;

/// Whatever lands meanwhile, it must pass, and cover the links that had landed when it began.
pub fn verify(world: &mut World, app: &Rc<App>) {
    if world.one_in(3) {
        return verify_every_key(world, app);
    }
    let till = world.pick(&TILLS);
    let links = &world.chains.tills.entry(till).or_default().links;
    let (count, head) = (
        links.len(),
        links.last().map(|link| (link.seq, wrap(link.value))),
    );
    let verifier = Verifier::new(
        world.chains.chain.clone(),
        vec![Part::Text(till.into())],
        head,
    );
    app.call(format!("verify {till}"), async move |app, handle| {
        let checker = AppLinker::default();
        let verdict = numbering::verify(&handle.committer, verifier, &checker, i64::MAX, None);
        let Ok(verdict) = verdict.await else { return };
        app.report(move |world| {
            assert_eq!((verdict.first_bad, verdict.unchecked), (None, 0));
            let walked = verdict.checked as usize + verdict.seeds.len();
            assert!((count..=world.chains.tills[till].links.len()).contains(&walked));
            world.count("chain verified", 1);
        });
    });
}

fn verify_every_key(world: &mut World, app: &Rc<App>) {
    let links = |world: &World| -> usize {
        world
            .chains
            .tills
            .values()
            .map(|till| till.links.len())
            .sum()
    };
    let (count, verifier) = (
        links(world),
        Verifier::of_every_key(world.chains.chain.clone()),
    );
    app.call("verify every key".into(), async move |app, handle| {
        let checker = AppLinker::default();
        let verdict = numbering::verify(&handle.committer, verifier, &checker, i64::MAX, None);
        let Ok(verdict) = verdict.await else { return };
        app.report(move |world| {
            assert_eq!((verdict.first_bad, verdict.unchecked), (None, 0));
            let walked = verdict.checked as usize + verdict.seeds.len();
            assert!((count..=links(world)).contains(&walked));
            world.count("every key verified", 1);
        });
    });
}

pub fn everything(world: &mut World, app: &Rc<App>) {
    verify(world, app);
    let query = LinkQuery {
        limit: PAGE_ITEMS,
        ..LinkQuery::default()
    };
    let listing = LinkListing::new(world.chains.chain.clone(), query);
    fold(
        world,
        app,
        "list links".into(),
        listing,
        |world, listing| {
            let expected = world
                .chains
                .tills
                .values()
                .flat_map(|till| till.links.clone());
            assert!(listing.page().0.map(Linked::of).eq(expected));
            world.count("links listed", 1);
        },
    );
    for (index, series) in world.chains.series.iter().enumerate() {
        let query = Query {
            limit: PAGE_ITEMS,
            ..Query::default()
        };
        let listing = Listing::new(series.clone(), query).unwrap();
        fold(
            world,
            app,
            "list linked documents".into(),
            listing,
            move |world, mut listing| {
                let found = listing.take_page().0.into_iter().inspect(|found| {
                    assert_eq!(
                        PersonalPart::of(&found.personal),
                        world.personal.part(&found.document)
                    );
                });
                let tills = world.chains.tills.values();
                let expected = tills.flat_map(|till| till.documents[index].clone());
                assert!(
                    found
                        .map(|found| (found.document, unwrap(&found.data)))
                        .eq(expected)
                );
            },
        );
    }
}
