//! Amending and erasing the personal parts of chained documents, which must leave every link as it is.

use std::rc::Rc;

use counterfoil::engine::document::{Correction, Document};
use counterfoil::engine::series::{Amendment, Found, Locator};
use counterfoil::engine::{Code, Error};
use counterfoil::runtime::commit::Access;

use crate::app::App;
use crate::call::{Call, assert_reply, unwrap, wrap};
use crate::chain_calls::TILLS;
use crate::personal_model::{self, PersonalPart};
use crate::series_calls::{enqueue, expect_job_of};
use crate::world::World;

/// A document's till, the place of its series in the model's, and its own place in that.
type Shelved = (&'static str, usize, usize);

pub fn any(world: &mut World, app: &Rc<App>) {
    let (till, series) = (world.pick(&TILLS), world.pick(&[0, 1]));
    let count = world.chains.tills.entry(till).or_default().documents[series].len();
    if count == 0 {
        return;
    }
    let shelved = (
        till,
        series,
        world.random.usize(count.saturating_sub(3)..count),
    );
    let document = filed(world, shelved).0.clone();
    // Erasing a document with no personal part would take its data, which the chain's model keeps.
    let call = match world.personal.part(&document) == PersonalPart::Absent || world.one_in(2) {
        true => amend(world, shelved, document),
        false => erase(world, shelved, document),
    };
    app.submit(call);
}

fn amend(world: &mut World, shelved: Shelved, document: Document) -> Call {
    let (series, value) = (world.chains.series[shelved.1].clone(), world.new_value());
    let call = Amendment {
        data: wrap(value).filter(|_| world.one_in(8)),
        personal: wrap(value),
        reason: "amend".into(),
        enqueue: enqueue(world),
        ..Amendment::default()
    };
    let (which, sent) = (Locator::Text(document.text.clone()), call.clone());
    Call::new(
        format!("amend the personal part of {which:?}"),
        move |view| series.amend_with(view, &which, &sent),
        move |world, found| {
            let (at_ms, is_erased) = (world.now_ms, world.personal.part(&document).is_erased());
            let (stored, _) = filed(world, shelved);
            if call.data.is_some() || stored.voided.is_some() || is_erased {
                return assert_reply(found.map(drop), Err(Code::Conflict));
            }
            let reason = call.reason;
            stored.corrections.amendments += 1;
            stored.corrections.amended = Some(Correction { reason, at_ms });
            world.personal.give(&document, Some(value));
            assert_found(world, shelved, found);
            if let Some(enqueue) = call.enqueue {
                let amended = filed(world, shelved).clone();
                let value = world.chains.tills[shelved.0].job_value(&amended);
                expect_job_of(world, amended.0, wrap(value), enqueue);
            }
            world.count("chained personal part amended", 1);
        },
    )
}

fn erase(world: &mut World, shelved: Shelved, document: Document) -> Call {
    let (series, which) = (
        world.chains.series[shelved.1].clone(),
        Locator::Text(document.text.clone()),
    );
    let call = Call::new(
        format!("erase the personal part of {which:?}"),
        move |view| series.erase(view, &which, "erase"),
        move |world, found| {
            personal_model::erase(world, &document);
            assert_found(world, shelved, found);
        },
    );
    call.with(Access::Upkeep)
}

fn filed(world: &mut World, (till, series, place): Shelved) -> &mut (Document, u64) {
    &mut world.chains.tills.get_mut(till).unwrap().documents[series][place]
}

fn assert_found(world: &mut World, shelved: Shelved, found: Result<Found, Error>) {
    let Found {
        document,
        data,
        personal,
    } = found.unwrap();
    assert_eq!(PersonalPart::of(&personal), world.personal.part(&document));
    assert_eq!((document, unwrap(&data)), *filed(world, shelved));
}
