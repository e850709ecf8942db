//! Reading a queue.

use counterfoil::engine::Tx;
use counterfoil::engine::queue::{self, Cursor, JobState, Listing, Spec};

use super::{call, caught_up, model};
use crate::call::Call;

pub fn get(queue: usize, id: i64) -> Call {
    call(
        format!("get {id}"),
        queue,
        move |tx, spec| caught_up(|| queue::get(tx, spec, id)),
        move |world, job| {
            let model = model(world, queue).make_due_jobs_ready();
            assert_eq!(job.is_some(), model.state(id).is_some());
            job.inspect(|job| model.assert_shows(job));
        },
    )
}

pub fn counts(queue: usize) -> Call {
    call(
        "counts".into(),
        queue,
        |tx, spec| caught_up(|| queue::counts(tx, spec)),
        move |world, counts| {
            let model = model(world, queue).make_due_jobs_ready();
            assert_eq!(
                counts.by_state,
                JobState::ALL.map(|state| model.count(state) as i64)
            );
        },
    )
}

pub fn list_all(queue: usize) -> Call {
    list(
        queue,
        Listing {
            state: None,
            after: None,
            reverse: false,
            limit: 64,
        },
        None,
    )
}

/// Goes on to the last page, while other calls change the queue between pages.
pub fn list(queue: usize, listing: Listing, after: Option<(i64, i64)>) -> Call {
    let run = move |tx: &mut Tx, spec: &Spec| caught_up(|| queue::list(tx, spec, listing));
    call(format!("{listing:?}"), queue, run, move |world, page| {
        let model = model(world, queue).make_due_jobs_ready();
        let place = |id: i64| (model.rank(listing.state, &model.jobs[&id]), id);
        let mut places: Vec<_> = model.ids(listing.state).into_iter().map(place).collect();
        places.retain(|&place| {
            after.is_none_or(|after| {
                if listing.reverse {
                    place < after
                } else {
                    place > after
                }
            })
        });
        if listing.reverse {
            places.reverse();
        }
        assert_eq!(page.next.is_some(), places.len() > listing.limit);
        places.truncate(listing.limit);
        assert_eq!(
            page.jobs
                .iter()
                .map(|job| place(job.id))
                .collect::<Vec<_>>(),
            places
        );
        page.jobs.iter().for_each(|job| model.assert_shows(job));
        if let Some(next) = page.next.filter(|_| !world.has_faults || world.one_in(2)) {
            let after = Some(Cursor::parse(&next.to_string()).unwrap());
            world.submit(list(
                queue,
                Listing { after, ..listing },
                places.last().copied(),
            ));
        }
    })
}
