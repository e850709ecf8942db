//! An app's workers, and what their handlers do.

use std::rc::{Rc, Weak};

use counterfoil::engine::Error;
use counterfoil::engine::queue::{JobState, Settlement, Step, Throttle, Ticket};
use counterfoil::platform::store::RawTransaction;
use counterfoil::platform::task::{self, Returned};
use counterfoil::platform::{self, Value};
use counterfoil::runtime::queue::{Batching, Claim, Claims, Wait, WorkOptions, Worker};
use counterfoil::runtime::{Handle, commit};

use super::{App, any_of, sleep, spec};
use crate::call::wrap;
use crate::world::World;

pub fn change_workers(world: &mut World, app: &Rc<App>) {
    let queue = world.pick(&[0, 0, 1]);
    if world.one_in(5) {
        let Some(worker) = new_worker(world, app, queue) else {
            return;
        };
        let is_due = move |world: &World| {
            let model = &world.queues[queue];
            model.throttle == Throttle::default() || model.count(JobState::Ready) == 0
        };
        let drain = async move |_, _| _ = worker.run(true).await;
        return app.call_and_wait("drain".into(), Box::new(is_due), drain);
    }
    let running = app
        .workers
        .borrow()
        .iter()
        .position(|(own, _)| *own == queue);
    match running {
        Some(index) if world.one_in(2) => {
            let (_, worker) = app.workers.borrow_mut().remove(index);
            app.tab.run(|| worker.stop());
        }
        Some(_) => {}
        None => start_worker(world, app, queue),
    }
}

pub fn start_worker(world: &mut World, app: &Rc<App>, queue: usize) {
    let Some(worker) = new_worker(world, app, queue) else {
        return;
    };
    app.workers.borrow_mut().push((queue, worker.clone()));
    let (owner, watched) = (Rc::downgrade(app), Rc::downgrade(&worker));
    let is_stopped = move |_: &World| {
        let app = owner.upgrade().unwrap();
        let is_kept = app
            .workers
            .borrow()
            .iter()
            .any(|(_, kept)| Rc::downgrade(kept).ptr_eq(&watched));
        !is_kept || app.open_handle().is_none()
    };
    let run = async move { _ = worker.run(false).await };
    app.tab
        .run(|| app.promise("work".into(), Box::new(is_stopped), run));
}

fn new_worker(world: &mut World, app: &Rc<App>, queue: usize) -> Option<Rc<Worker>> {
    let (handle, owner) = (app.open_handle()?, Rc::downgrade(app));
    let options = WorkOptions {
        concurrency: world.pick(&[1, 1, 4]),
        timeout_ms: 3_000,
        requires_online: world.one_in(3),
        wait: Wait::default(),
        batching: world.one_in(3).then(|| Batching {
            size: world.pick(&[2, 5, 40]),
            linger_ms: world.pick(&[0, 0, 40]),
            result_at: |result, _| Ok(result.clone()),
        }),
    };
    let weak: Weak<Handle> = Rc::downgrade(&handle);
    let handler = move |claims: &[Rc<Claim>]| {
        let (app, handle) = (owner.upgrade().unwrap(), weak.upgrade().unwrap());
        Ok(task::promise(run_jobs(app, handle, queue, claims.to_vec())))
    };
    Some(
        app.tab
            .run(|| Worker::new(&handle.queues, &spec(queue), options, Box::new(handler))),
    )
}

/// It returns or throws for all of a batch, but does anything else to just one of its jobs.
async fn run_jobs(
    app: Rc<App>,
    handle: Rc<Handle>,
    queue: usize,
    jobs: Vec<Rc<Claim>>,
) -> Returned {
    let tickets: Vec<_> = jobs.iter().map(|claim| claim.ticket).collect();
    let ticket = any_of(&tickets);
    for ticket in tickets {
        app.report(move |world| world.queues[queue].note_run(ticket));
    }
    if !app.is_stormy() {
        return Ok(Value::Undefined);
    }
    if any_of(&[true, false, false]) {
        handle.queues.claims.note_sending(&spec(queue), ticket, 0);
    }
    if any_of(&[true, false, false]) {
        run_steps(&handle.queues.claims, queue, ticket).await?;
    }
    sleep(any_of(&[0, 0, 0, 5, 50, 700])).await;
    let (claims, result) = (
        handle.queues.claims.clone(),
        Value::Number(ticket.token as u64),
    );
    match any_of(&[0, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6]) {
        0 => Ok(Value::Undefined),
        1 => Ok(result),
        2 => Err(result),
        3 => {
            let delay_ms = any_of(&[0, 1, 4_000]);
            // A worker rests before it runs again a job that it keeps releasing.
            app.report(move |world| world.needs_patience |= delay_ms == 0);
            claims
                .settle(&spec(queue), ticket, Settlement::Release { delay_ms }, None)
                .await?;
            Ok(Value::Undefined)
        }
        4 => std::future::pending().await,
        5 => Ok("something that cannot be stored".into()),
        _ => {
            let committer = handle.committer.clone();
            let body = move |raw: &RawTransaction| {
                let done = Settlement::Complete { result: None };
                let completed =
                    claims.settle(&spec(queue), ticket, done, Some(&committer.join(raw)?));
                Ok(task::promise(async move {
                    completed.await?;
                    any_of(&[Ok, Ok, Err as fn(_) -> _])(Value::Undefined)
                }))
            };
            handle.life.check_open()?;
            let _open_call = handle.life.open_call();
            commit::transaction(&handle.committer, &body, 1_000).await
        }
    }
}

async fn run_steps(claims: &Rc<Claims>, queue: usize, ticket: Ticket) -> Result<(), Error> {
    let spec = spec(queue);
    for name in ["first", "second"] {
        if let Step::ToRun { .. } = claims.begin_step(&spec, ticket, name.into()).await? {
            sleep(any_of(&[0, 5, 50])).await;
            let result = Ok(wrap(platform::random()));
            claims
                .finish_step(&spec, ticket, name.into(), &result)
                .await?;
        }
        claims
            .checkpoint(&spec, ticket, wrap(platform::random()), None)
            .await?;
    }
    Ok(())
}
