//! The calls that read a series, and those that span several transactions.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::counters::CounterStatus;
use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::series::{Auditor, Filter, Issue, Listing, Pruner, Query, When};
use counterfoil::engine::store::{Fold, Need};
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Part};

use crate::app::App;
use crate::call::{Call, assert_reply};
use crate::fold::{fold, next_chunk, try_next_chunk};
use crate::queue_calls;
use crate::series_calls::{locate, resolve};
use crate::series_model::{Book, CALENDAR, Shelf};
use crate::world::World;
use counterfoil::runtime::commit::Access;

pub fn any(world: &mut World, app: &Rc<App>) {
    let index = world.random.usize(..2);
    let ((shelf, day), series) = (Shelf::any(world), world.series[index].series.clone());
    let read = match world.random.u32(..12) {
        0..3 => {
            let which = locate(world, index);
            let sent = which.0.clone();
            Call::new(
                format!("find {sent:?}"),
                move |view| series.find(view, &sent),
                move |world, found| {
                    let filed = resolve(world, index, &which)
                        .and_then(|address| world.series[index].filed(address));
                    match (filed, found.unwrap()) {
                        (Some(filed), Some(found)) => filed.assert_is(&found),
                        (filed, found) => assert_eq!(found.is_some(), filed.is_some()),
                    }
                },
            )
        }
        3 => Call::new(
            format!("peek {shelf:?}"),
            move |view| {
                series.peek(
                    view,
                    &Issue {
                        key: shelf.place().key,
                        date: Some(Date::Day(day)),
                        ..Issue::default()
                    },
                )
            },
            move |world, peeked| {
                let number = world.series[index].next_number(shelf, world.now_ms);
                assert_reply(
                    peeked,
                    number
                        .map(|number| (number, shelf.text(number)))
                        .ok_or(Code::Exhausted),
                );
            },
        ),
        4 => Call::new(
            format!("remaining {shelf:?}"),
            move |view| {
                series.balance(
                    view,
                    &shelf.place().key,
                    &When {
                        date: Some(Date::Day(day)),
                        label: None,
                    },
                )
            },
            move |world, balance| {
                let model = &world.series[index];
                let usable = model
                    .books
                    .get(&shelf)
                    .map_or(0, |book| book.usable(world.now_ms).count());
                let expected = model.series.options.ranges.then_some(usable as i64);
                assert_reply(
                    balance.map(|balance| balance.remaining),
                    expected.ok_or(Code::InvalidArgument),
                );
            },
        ),
        5..8 => return audit(world, app, index, shelf),
        8..10 => return list(world, app, index, Some(shelf), None),
        _ => return app.submit(prune(world, index, shelf, day)),
    };
    app.submit(read.with(Access::Read));
}

pub fn everything(world: &World, app: &Rc<App>) {
    for (index, model) in world.series.iter().enumerate() {
        model
            .books
            .keys()
            .for_each(|&shelf| audit(world, app, index, shelf));
        list(world, app, index, None, None);
        fold(
            world,
            app,
            "counters".into(),
            model.series.counters(Filter::default()),
            move |world, counters| {
                let shelves = world.series[index].books.keys();
                let found: Vec<_> = counters.found.iter().map(CounterStatus::place).collect();
                assert_eq!(
                    found,
                    shelves.map(|shelf| shelf.place()).collect::<Vec<_>>()
                );
            },
        );
    }
}

fn filter(shelf: Shelf) -> Filter {
    let place = shelf.place();
    Filter {
        key: place.key,
        label: Some(place.label),
    }
}

fn line(shelf: Shelf) -> Vec<CounterStatus> {
    let place = shelf.place();
    vec![CounterStatus {
        parts: [place.key, vec![Part::Text(place.label)]].concat(),
        last: None,
    }]
}

fn audit(world: &World, app: &Rc<App>, index: usize, shelf: Shelf) {
    let auditor = Auditor::new(world.series[index].series.clone(), line(shelf));
    fold(
        world,
        app,
        format!("audit {shelf:?} of series {index}"),
        auditor,
        move |world, auditor| {
            let empty = Book::default();
            let book = world.series[index].books.get(&shelf).unwrap_or(&empty);
            // An audit shows what the next write would give up, and writes nothing.
            let mut ahead = Book {
                gaps: book.gaps.clone(),
                unused: book.unused.clone(),
                through: book.through,
                ..Book::default()
            };
            ahead.drop_expired(world.now_ms);
            let voided = book
                .documents
                .values()
                .filter(|filed| filed.document.voided.is_some());
            let audit = auditor.found.first();
            let gaps = audit.iter().flat_map(|audit| &audit.gaps);
            let gaps: BTreeMap<_, _> = gaps
                .flat_map(|gap| (gap.from..=gap.to).map(|number| (number, gap.cause)))
                .collect();
            assert_eq!(gaps, ahead.gaps);
            assert_eq!(
                audit.map_or((0, 0), |audit| (
                    audit.issued as usize,
                    audit.voided as usize
                )),
                (book.documents.len(), voided.count())
            );
        },
    )
}

fn list(
    world: &World,
    app: &Rc<App>,
    index: usize,
    only: Option<Shelf>,
    after: Option<(String, (Shelf, i64))>,
) {
    const LIMIT: usize = 25;
    let (cursor, last) = after.unzip();
    let query = Query {
        filter: only.map(filter).unwrap_or_default(),
        limit: LIMIT,
        after: cursor,
        ..Query::default()
    };
    let listing = Listing::new(world.series[index].series.clone(), query).unwrap();
    fold(
        world,
        app,
        format!("list {only:?} of series {index}"),
        listing,
        move |world, mut listing| {
            let books = world.series[index]
                .books
                .iter()
                .filter(|(shelf, _)| only.is_none_or(|only| only == **shelf));
            let entries = books.flat_map(|(&shelf, book)| {
                book.documents
                    .iter()
                    .map(move |(&number, filed)| ((shelf, number), filed))
            });
            let expected: Vec<_> = entries
                .filter(|(address, _)| Some(*address) > last)
                .take(LIMIT + 1)
                .collect();
            let (page, next) = listing.take_page();
            assert_eq!(
                (page.len(), next.is_some()),
                (expected.len().min(LIMIT), expected.len() > LIMIT)
            );
            page.iter()
                .zip(&expected)
                .for_each(|(found, (_, filed))| filed.assert_is(found));
            if let Some(next) = next {
                let app = world.acting.clone().unwrap();
                list(
                    world,
                    &app,
                    index,
                    only,
                    Some((next, expected[LIMIT - 1].0)),
                );
            }
        },
    )
}

/// One chunk: the scan picks, other sessions act, and the write drops what may still go.
fn prune(world: &mut World, index: usize, shelf: Shelf, before: Day) -> Call {
    let is_confirmed = world.one_in(2);
    let mut pruner = Pruner::new(
        world.series[index].series.clone(),
        &filter(shelf),
        Date::Day(before),
    );
    pruner.is_date_confirmed = is_confirmed;
    try_next_chunk(
        format!("pick {shelf:?} to prune"),
        pruner,
        move |world, pruner| {
            if world.guard_refuses_pruning(&CALENDAR, is_confirmed, &pruner) {
                return;
            }
            let pruner = pruner.unwrap();
            let documents = world.series[index]
                .books
                .get(&shelf)
                .into_iter()
                .flat_map(|book| &book.documents);
            let old = documents
                .take(CHUNK_ITEMS)
                .take_while(|(_, filed)| filed.day < before);
            let picked: Vec<i64> = old.map(|(&number, _)| number).collect();
            assert_eq!(pruner.next() == Some(Need::Write), !picked.is_empty());
            if picked.is_empty() {
                return;
            }
            world.submit(next_chunk(
                format!("prune {shelf:?}"),
                pruner,
                move |world, pruner| {
                    let (book, mut pruned) = (world.series[index].book(shelf), 0);
                    let is_unfinished = |&(queue, id): &(usize, i64)| {
                        world.queues[queue]
                            .state(id)
                            .is_some_and(|state| !state.is_finished())
                    };
                    let mut dropped_jobs = Vec::new();
                    for number in picked {
                        if book
                            .documents
                            .get(&number)
                            .is_some_and(|filed| filed.jobs.iter().any(is_unfinished))
                        {
                            break;
                        }
                        if let Some(filed) = book.documents.remove(&number) {
                            pruned += 1;
                            dropped_jobs.extend(filed.jobs);
                        }
                        book.gaps.insert(number, "pruned");
                    }
                    assert_eq!(pruner.pruned as usize, pruned);
                    for (queue, id) in dropped_jobs {
                        queue_calls::touched(world, queue).erase(id);
                    }
                    world.count("document pruned", pruned);
                },
            ));
        },
    )
}
