//! The calls that add a link. Each that lands must give the one link that can follow the model's
//! last, with its number and its job, or else change nothing.

use std::rc::Rc;

use counterfoil::engine::chain::{Append, Appended, Chain, LinkKind, Seed};
use counterfoil::engine::document::{Document, LinkStub};
use counterfoil::engine::queue::NewJob;
use counterfoil::engine::series::{Enqueue, Found, Issue, Issued, IssuedDocument, Locator, Series};
use counterfoil::engine::{Code, Error, Part, Ruling, View};
use counterfoil::runtime::commit::{Access, Call, Operation};
use counterfoil::runtime::numbering::composer;

use crate::app::App;
use crate::call::{assert_reply, is_same_data, same_data, unwrap, wrap};
use crate::chain_model::{Conduct, Linked, TIMEOUT_MS, Till};
use crate::personal_model::PersonalPart;
use crate::series_model::CALENDAR;
use crate::world::World;
use crate::{chain_reads, personal_calls, queue_calls, series_calls};

pub const TILLS: [&str; 2] = ["A", "B"];

pub struct Linking {
    chain: Rc<Chain>,
    series: Rc<Series>,
    /// The place of `series` in the model's.
    index: usize,
    till: &'static str,
    /// New for each call: its data, its void's reason or its seed's value.
    pub value: u64,
    enqueue: Option<Enqueue>,
    deed: Deed,
}

enum Deed {
    Issue(Issue),
    Void { number: i64 },
    Append(Append),
    Seed(Seed),
}

#[derive(Clone)]
pub enum Done {
    Issued(Issued),
    Voided(Found),
    Appended(Appended),
    Seeded,
}

impl Done {
    /// Whether the caller is told that its value has been stored.
    pub fn is_new(&self) -> bool {
        match self {
            Self::Issued(issued) => !issued.replayed,
            Self::Appended(appended) => !appended.replayed,
            Self::Voided(_) | Self::Seeded => false,
        }
    }
}

impl Operation for Linking {
    type Reply = Done;

    fn decide(&self, view: &mut View) -> Ruling<Done> {
        Ok(match &self.deed {
            Deed::Issue(issue) => Done::Issued(self.series.issue(view, issue)?),
            Deed::Append(append) => Done::Appended(self.chain.append(view, append)?),
            Deed::Seed(seed) => self.chain.seed(view, seed).map(|()| Done::Seeded)?,
            Deed::Void { number } => {
                let which = Locator::Text(format!("{}-{number}", self.till));
                let (reason, enqueue) = (self.value.to_string(), self.enqueue.as_ref());
                Done::Voided(self.series.void(view, &which, &reason, enqueue)?)
            }
        })
    }
}

impl Linking {
    pub fn any(world: &mut World) -> Self {
        let (till, index, value) = (world.pick(&TILLS), world.pick(&[0, 1]), world.new_value());
        let (key, enqueue) = (vec![Part::Text(till.into())], series_calls::enqueue(world));
        let reference = format!("{till}-{}", world.random.u64(..=world.steps / 50));
        let reference = world.one_in(2).then_some(reference);
        let model = world.chains.tills.entry(till).or_default();
        let (last_seq, last_number) = (model.last_seq(), model.documents[index].len() as i64);
        let latest = model.documents[index]
            .last()
            .map(|(document, _)| named(document));
        let deed = match world.random.u32(..20) {
            0 => Deed::Seed(Seed {
                key,
                seq: (last_seq + world.random.i64(-1..4)).max(1),
                value: wrap(value),
                doc: None,
                reason: "moved".into(),
            }),
            1..4 => Deed::Void {
                number: world.random.i64(1..=last_number + 1),
            },
            4..8 => Deed::Append(Append {
                key,
                data: wrap(value),
                same_data: same_data(),
                doc: latest.filter(|_| reference.is_none()),
                reference,
                enqueue: enqueue.clone(),
            }),
            _ => {
                let compose = move |draft: &Document| {
                    Conduct::at(value / 20).give(composed(value, draft.number))
                };
                let composes = world.one_in(2);
                Deed::Issue(Issue {
                    key,
                    data: wrap(value).filter(|_| !composes),
                    personal: wrap(value).filter(|_| world.one_in(2)),
                    compose: composes.then(|| composer(TIMEOUT_MS, Rc::new(compose))),
                    reference,
                    enqueue: enqueue.clone(),
                    same_data: same_data(),
                    is_date_confirmed: world.one_in(3),
                    ..Issue::default()
                })
            }
        };
        Self {
            chain: world.chains.chain.clone(),
            series: world.chains.series[index].clone(),
            index,
            till,
            value,
            enqueue,
            deed,
        }
    }

    pub fn for_runtime(self) -> Call<Done> {
        Call::of("linking", Access::Write, self)
    }

    fn model<'a>(&self, world: &'a mut World) -> &'a mut Till {
        world.chains.tills.entry(self.till).or_default()
    }
}

pub fn any(world: &mut World, app: &Rc<App>) {
    if world.one_in(10) {
        return chain_reads::verify(world, app);
    }
    if world.one_in(4) {
        return personal_calls::any(world, app);
    }
    if world.one_in(30) && world.chains.tills.values().any(|till| till.last_seq() > 0) {
        return app.submit(append_without_link(world));
    }
    let linking = Linking::any(world);
    app.call("add a link".into(), async move |app, handle| {
        let value = linking.value;
        let done = handle.committer.run(linking.for_runtime()).await;
        app.report(move |world| world.check_receipt(value, done.map(|done| done.is_new())));
    });
}

fn append_without_link(world: &mut World) -> crate::call::Call {
    let (chain, key) = (
        world.chains.without_link(),
        vec![Part::Text(world.pick(&TILLS).into())],
    );
    let append = Append {
        key,
        ..Append::default()
    };
    crate::call::Call::new(
        "append with the default link".into(),
        move |view| chain.append(view, &append).map(drop),
        |world, reply| {
            let is_halted = world.sequences.halts.is_halted();
            assert_reply(
                reply,
                Err(if is_halted {
                    Code::Halted
                } else {
                    Code::Conflict
                }),
            );
            world.count("default link refused", 1);
        },
    )
}

pub fn check(world: &mut World, call: &Linking, done: Result<Done, Error>) {
    match &call.deed {
        Deed::Issue(issue) => check_issue(world, call, issue, done),
        Deed::Void { number } => check_void(world, call, *number, done),
        Deed::Append(append) => check_append(world, call, append, done),
        Deed::Seed(seed) => check_seed(world, call, seed, done),
    }
}

fn named(document: &Document) -> IssuedDocument {
    let Document {
        series,
        key,
        period,
        number,
        text,
        ..
    } = document.clone();
    IssuedDocument {
        series,
        key,
        period,
        number,
        text,
    }
}

fn composed(value: u64, number: i64) -> u64 {
    value + ((number as u64) << 32)
}

/// For a call that asks the app these in turn. Any answer may come too late, as in a throttled tab.
fn after_asking(world: &mut World, asked: &[Conduct], done: Result<Done, Error>) -> Option<Done> {
    if world.sequences.halts.is_halted() {
        assert_reply(done.map(drop), Err(Code::Halted));
        return None;
    }
    let failing = asked.iter().find(|&&conduct| conduct != Conduct::Answers);
    match (done.map_err(|error| error.code), failing) {
        (Ok(done), None) => return Some(done),
        (Err(Code::Timeout), _) => world.count("link timed out", 1),
        (Err(Code::Aborted), Some(Conduct::Throws)) => world.count("link threw", 1),
        (done, _) => panic!("the app's answers cannot lead to {:?}", done.map(drop)),
    }
    None
}

fn check_issue(world: &mut World, call: &Linking, issue: &Issue, done: Result<Done, Error>) {
    let documents = &world.chains.tills[call.till].documents[call.index];
    let has_ref = |(known, _): &&(Document, u64)| known.reference == issue.reference;
    if let Some((first, data)) = issue.reference.as_ref().and(documents.iter().find(has_ref)) {
        let part = world.personal.part(first);
        let is_corrected = first.corrections != Default::default() || part.is_erased();
        let is_same = issue.data.is_none() || is_same_data(call.value, *data);
        if !(is_corrected || is_same && part.agrees_with(issue)) {
            return assert_reply(done.map(drop), Err(Code::Conflict));
        }
        let Ok(Done::Issued(Issued {
            found,
            replayed: true,
            ..
        })) = done
        else {
            panic!("a known ref was not replayed");
        };
        assert_eq!(PersonalPart::of(&found.personal), part);
        return assert_eq!((&found.document, unwrap(&found.data)), (first, *data));
    }
    let number = documents.len() as i64 + 1;
    let is_halted = world.sequences.halts.is_halted();
    if !is_halted && world.guard_refuses(&CALENDAR, issue.is_date_confirmed, &done) {
        return;
    }
    let (data, composing) = match issue.compose {
        Some(_) => (composed(call.value, number), Conduct::at(call.value / 20)),
        None => (call.value, Conduct::Answers),
    };
    let Some(Done::Issued(issued)) = after_asking(world, &[composing, Conduct::at(data)], done)
    else {
        return;
    };
    let (now_ms, document) = (world.now_ms, issued.found.document);
    let link = (call.model(world)).extend(LinkKind::Issue, Some(number), data, now_ms);
    assert_eq!(
        (document.number, unwrap(&issued.found.data), issued.replayed),
        (number, data, false)
    );
    assert_stub(&document.links.issue, link);
    world
        .personal
        .give(&document, issue.personal.as_ref().map(|_| call.value));
    call.model(world).documents[call.index].push((document, data));
    assert_eq!(issued.job_id, expect_job(world, call, number));
    world.receipts.note_landed(call.value);
    world.count("document linked", 1);
}

fn check_void(world: &mut World, call: &Linking, number: i64, done: Result<Done, Error>) {
    let place = number as usize - 1;
    let Some((before, data)) = call.model(world).documents[call.index].get(place).cloned() else {
        return assert_reply(done.map(drop), Err(Code::NotFound));
    };
    if before.voided.is_some() {
        assert!(matches!(done, Ok(Done::Voided(found)) if found.document == before));
        if series_calls::lacks_void_job(world, &before) {
            expect_job(world, call, number);
        }
        return;
    }
    let Some(Done::Voided(Found { document, .. })) = after_asking(world, &[], done) else {
        return;
    };
    let now_ms = world.now_ms;
    let link = (call.model(world)).extend(LinkKind::Void, Some(number), data, now_ms);
    assert_stub(&document.links.void, link);
    assert_eq!(document.links.issue, before.links.issue);
    call.model(world).documents[call.index][place].0 = document;
    expect_job(world, call, number);
    world.count("void linked", 1);
}

fn check_append(world: &mut World, call: &Linking, append: &Append, done: Result<Done, Error>) {
    let (now_ms, model) = (world.now_ms, call.model(world));
    if let Some(&(place, data)) = append
        .reference
        .as_ref()
        .and_then(|own| model.refs.get(own))
    {
        if !is_same_data(call.value, data) {
            return assert_reply(done.map(drop), Err(Code::Conflict));
        }
        let Ok(Done::Appended(Appended {
            link,
            replayed: true,
        })) = done
        else {
            panic!("a known ref was not replayed");
        };
        return assert_eq!(Linked::of(&link), model.links[place]);
    }
    let Some(Done::Appended(appended)) = after_asking(world, &[Conduct::at(call.value)], done)
    else {
        return;
    };
    let model = call.model(world);
    let place = model.links.len();
    (model.refs).extend(
        append
            .reference
            .clone()
            .map(|own| (own, (place, call.value))),
    );
    let number = append.doc.as_ref().map(|doc| doc.number);
    let link = model.extend(LinkKind::Append, number, call.value, now_ms);
    world.count("append about a document", number.is_some().into());
    assert_eq!(
        (Linked::of(&appended.link), appended.replayed),
        (link, false)
    );
    add_job(world, call, None, link.value);
    world.receipts.note_landed(call.value);
    world.count("link appended", 1);
}

fn check_seed(world: &mut World, call: &Linking, seed: &Seed, done: Result<Done, Error>) {
    let link = Linked {
        seq: seed.seq,
        at_ms: world.now_ms,
        kind: LinkKind::Seed,
        value: call.value,
    };
    let model = call.model(world);
    let is_repeat = model.links.iter().any(|known| known.value == link.value);
    if link.seq <= model.last_seq() {
        return assert_reply(
            done.map(drop),
            is_repeat.then_some(()).ok_or(Code::Conflict),
        );
    }
    assert_reply(done.map(drop), Ok(()));
    model.links.push(link);
    world.count("chain seeded", 1);
}

fn assert_stub(stub: &Option<LinkStub>, link: Linked) {
    let LinkStub {
        seq, at_ms, value, ..
    } = stub.as_ref().unwrap();
    assert_eq!(
        (*seq, *at_ms, unwrap(value)),
        (link.seq, link.at_ms, link.value)
    );
}

fn expect_job(world: &mut World, call: &Linking, number: i64) -> Option<i64> {
    let model = call.model(world);
    let filed = &model.documents[call.index][number as usize - 1];
    let (document, value) = (filed.0.clone(), model.job_value(filed));
    add_job(world, call, Some(document), value)
}

fn add_job(
    world: &mut World,
    call: &Linking,
    document: Option<Document>,
    value: u64,
) -> Option<i64> {
    let enqueue = call.enqueue.clone()?;
    if let Some(document) = document {
        return Some(series_calls::expect_job_of(world, document, wrap(value), enqueue).1);
    }
    let job = NewJob {
        group: enqueue.group,
        carries_link: true,
        value: wrap(value),
        priority: enqueue.priority,
        delay: enqueue.delay,
        ..NewJob::default()
    };
    let queue = queue_calls::index_of(&enqueue.queue.name);
    Some(queue_calls::model(world, queue).add(&job).id)
}
