//! Reading a queue.

use std::rc::Rc;

use counterfoil::engine::Error;
use counterfoil::engine::queue::limits::SEARCHED_AT_ONCE;
use counterfoil::engine::queue::{Counts, Cursor, Health, Job, JobState, Listing, Page, Progress};
use counterfoil::runtime::queue::{CheckHealth, Count, Get, List, Wait};

use super::{index_of, model, when_caught_up};
use crate::app::{App, any_of, spec};
use crate::queue_model::QueueModel;
use crate::world::World;

pub fn get(app: &Rc<App>, queue: usize, id: i64) {
    app.call(format!("get {id}"), async move |_, handle| {
        _ = handle.queues.get(&spec(queue), id, None).await
    });
}

pub fn counts(app: &Rc<App>, queue: usize) {
    app.call("counts".into(), async move |_, handle| {
        _ = handle.queues.counts(&spec(queue)).await
    });
}

pub fn health(app: &Rc<App>, queue: usize) {
    app.call("health".into(), async move |_, handle| {
        _ = handle.queues.health(&spec(queue)).await
    });
}

pub fn check_health(
    world: &mut World,
    CheckHealth(spec): &CheckHealth,
    reply: Result<Progress<Health>, Error>,
) {
    let Progress::Done(health) = reply.unwrap() else {
        panic!("no family here is too large for one call");
    };
    let model = model(world, index_of(&spec.name));
    let oldest = model.jobs.iter().find(|(_, job)| !job.state.is_finished());
    assert_eq!(
        (
            health.unfinished as usize,
            health.dead as usize,
            health.pause
        ),
        (
            model.unfinished(),
            model.count(JobState::Dead),
            model.pause()
        )
    );
    assert_eq!(
        health
            .oldest
            .map(|oldest| (oldest.id, oldest.last_error.is_some())),
        oldest.map(|(&id, job)| (id, job.error.is_some()))
    );
}

pub fn await_settling(app: &Rc<App>, queue: usize, id: i64) {
    // A job that is retried again at once may be dead too briefly to be seen.
    let is_due = move |world: &World| {
        world.queues[queue]
            .state(id)
            .is_none_or(JobState::is_settled)
    };
    app.call_and_wait(
        format!("settled {id}"),
        Box::new(is_due),
        async move |_, handle| {
            if let Ok(Some(job)) = handle
                .queues
                .settled(&spec(queue), id, Wait::default())
                .await
            {
                assert!(job.state.is_settled());
            }
        },
    );
}

pub fn list_all(app: &Rc<App>, queue: usize) {
    let listing = Listing {
        limit: 64,
        ..Listing::default()
    };
    list(app, queue, listing);
}

/// Goes on towards the last page, while other calls change the queue between pages.
pub fn list(app: &Rc<App>, queue: usize, mut listing: Listing) {
    app.call(format!("{listing:?}"), async move |app, handle| {
        while let Ok(Page {
            next: Some(next), ..
        }) = handle.queues.list(&spec(queue), listing.clone()).await
            && (!app.is_stormy() || any_of(&[true, false]))
            && listing.limit > 3
        {
            listing.after = Some(Cursor::parse(&next.to_string()).unwrap());
        }
    });
}

pub fn check_get(world: &mut World, get: &Get, reply: Result<Progress<Option<Job>>, Error>) {
    when_caught_up(
        world,
        index_of(&get.spec.name),
        None,
        reply.unwrap(),
        |model, job| {
            assert_eq!(job.is_some(), model.state(get.id).is_some());
            job.inspect(|job| model.assert_shows(job));
        },
    );
}

pub fn check_counts(
    world: &mut World,
    Count(spec): &Count,
    reply: Result<Progress<Counts>, Error>,
) {
    when_caught_up(
        world,
        index_of(&spec.name),
        None,
        reply.unwrap(),
        |model, counts| {
            assert_eq!(
                counts.by_state,
                JobState::ALL.map(|state| model.count(state) as i64)
            );
        },
    );
}

pub fn check_list(
    world: &mut World,
    List { spec, listing }: &List,
    reply: Result<Progress<Page>, Error>,
) {
    let check = |model: &mut QueueModel, page| check_page(model, listing, page);
    when_caught_up(world, index_of(&spec.name), None, reply.unwrap(), check);
}

fn check_page(model: &mut QueueModel, listing: &Listing, page: Page) {
    let order = listing.state.filter(|_| listing.group.is_none());
    let place = |id: i64| (model.rank(order, &model.jobs[&id]), id);
    let mut ids = model.ids(listing.state);
    ids.retain(|id| listing.group.is_none() || model.jobs[id].group == listing.group);
    ids.retain(|id| !listing.only_unfinished || !model.jobs[id].state.is_finished());
    let mut places: Vec<_> = ids.into_iter().map(place).collect();
    if let Some(after) = listing.after.map(place_of) {
        places.retain(|&place| {
            if listing.reverse {
                place < after
            } else {
                place > after
            }
        });
    }
    if listing.reverse {
        places.reverse();
    }
    let last = places
        .get(listing.limit - 1)
        .filter(|_| places.len() > listing.limit);
    let next = page.next.map(place_of);
    if next != last.copied() {
        assert!(
            model.jobs.len() > SEARCHED_AT_ONCE,
            "the search stops short"
        );
        let end = next.unwrap();
        places.retain(|&place| place == end || (place > end) == listing.reverse);
    }
    places.truncate(listing.limit);
    assert_eq!(
        page.jobs
            .iter()
            .map(|job| place(job.id))
            .collect::<Vec<_>>(),
        places
    );
    page.jobs.iter().for_each(|job| model.assert_shows(job));
}

fn place_of(cursor: Cursor) -> (i64, i64) {
    let text = cursor.to_string();
    let (rank, id) = text.trim_start_matches("job:").split_once(':').unwrap();
    (rank.parse().unwrap(), id.parse().unwrap())
}
