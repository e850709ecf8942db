//! Calls with `tx`: in `db.transaction`, and in a transaction of the app's own.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use counterfoil::engine::Error;
use counterfoil::engine::queue::NewJob;
use counterfoil::engine::series::{Issue, Series};
use counterfoil::platform::store::RawTransaction;
use counterfoil::platform::{Alarm, Value, control, task};
use counterfoil::runtime::{Handle, commit, numbering};

use super::{App, sleep, spec};
use crate::call::{Call, unwrap};
use crate::chain_calls::Linking;
use crate::series_model::PLAIN;
use crate::world::World;
use crate::{queue_calls, sequence_calls, series_calls};

enum Joining {
    Add(usize, NewJob),
    Issue(Rc<Series>, Issue),
    Link(Box<Linking>),
    Other(Call),
}

/// The values that calls said they had stored, which holds only if the transaction commits.
type Stored = Rc<RefCell<Vec<u64>>>;

pub fn transact(world: &mut World, app: &Rc<App>) {
    let calls: Vec<_> = (0..world.pick(&[0, 1, 1, 2, 4]))
        .map(|_| any_call(world))
        .collect();
    let rolls_back = world.one_in(4);
    if world.one_in(2) {
        let leaves = world.one_in(3);
        app.call("the app's transaction".into(), async move |app, handle| {
            in_own(&app, &handle, calls, rolls_back, leaves).await
        });
    } else {
        let pause_ms = world.pick(&[0, 0, 0, 10, 10, 450, 2_000]);
        app.call("db.transaction".into(), async move |app, handle| {
            in_ours(&app, &handle, calls, rolls_back, pause_ms).await
        });
    }
}

fn any_call(world: &mut World) -> Joining {
    let queue = world.pick(&[0, 0, 1]);
    match world.random.u32(..7) {
        0..3 => Joining::Add(queue, queue_calls::new_job(world)),
        3 => Joining::Issue(
            world.series[PLAIN].series.clone(),
            series_calls::new_issue(world),
        ),
        4 => Joining::Other(queue_calls::cancel(
            queue,
            queue_calls::some_id(world, queue),
        )),
        5 => Joining::Link(Box::new(Linking::any(world))),
        _ => Joining::Other(sequence_calls::any_rule(world)),
    }
}

async fn in_ours(
    app: &Rc<App>,
    handle: &Rc<Handle>,
    calls: Vec<Joining>,
    rolls_back: bool,
    pause_ms: i64,
) {
    let (calls, stored) = (Cell::new(calls), Stored::default());
    let body = |raw: &RawTransaction| {
        let (handle, raw, calls, stored) =
            (handle.clone(), raw.clone(), calls.take(), stored.clone());
        Ok(task::promise(async move {
            sleep(pause_ms).await;
            make_calls(&handle, &raw, calls, &stored).await?;
            if rolls_back {
                Err(Value::Undefined)
            } else {
                Ok(Value::Undefined)
            }
        }))
    };
    let ending = match commit::transaction(&handle.committer, &body, 600).await {
        Ok(_) => Ok(()),
        Err(Value::Error(error)) => Err(error),
        Err(_) => Err(Error::invalid("The body threw.")),
    };
    report(app, "transaction committed", &stored, ending);
}

async fn in_own(
    app: &Rc<App>,
    handle: &Handle,
    calls: Vec<Joining>,
    rolls_back: bool,
    leaves: bool,
) {
    let (raw, stored) = (control::begin_for_app(), Stored::default());
    let (alarm, ending) = (Alarm::new(), Rc::new(Cell::new(None)));
    let (rung, ended) = (alarm.clone(), ending.clone());
    raw.on_end(Box::new(move |ending| {
        ended.set(Some(ending));
        rung.ring();
    }));
    if make_calls(handle, &raw, calls, &stored).await.is_err() || rolls_back {
        raw.abort();
    }
    raw.commit();
    if leaves {
        let leaving = app.clone();
        app.report(move |_| leaving.reload());
    }
    alarm.wait().await;
    report(
        app,
        "app's transaction committed",
        &stored,
        ending.take().unwrap(),
    );
}

/// All at once, as `Promise.all` would.
async fn make_calls(
    handle: &Handle,
    raw: &RawTransaction,
    calls: Vec<Joining>,
    stored: &Stored,
) -> Result<(), Error> {
    let joined = handle.committer.join(raw)?;
    let start = |call| {
        let (committer, queues, joined) = (
            handle.committer.clone(),
            handle.queues.clone(),
            joined.clone(),
        );
        let stored = stored.clone();
        task::promise(async move {
            let value = match call {
                Joining::Add(queue, job) => {
                    let value = unwrap(&job.value);
                    let added = queues
                        .add("add", &spec(queue), [job].into(), Some(&joined))
                        .await?;
                    (!added[0].deduped).then_some(value)
                }
                Joining::Issue(series, issue) => {
                    let value = unwrap(&issue.data);
                    let issued =
                        numbering::issue(&committer, &series, Rc::new(issue), Some(&joined))
                            .await?;
                    (!issued.replayed).then_some(value)
                }
                Joining::Link(linking) => {
                    let value = linking.value;
                    let done = committer.run_in(Some(&joined), linking.for_runtime());
                    done.await?.is_new().then_some(value)
                }
                Joining::Other(call) => committer
                    .run_in(Some(&joined), call.for_runtime())
                    .await
                    .map(|_| None)?,
            };
            stored.borrow_mut().extend(value);
            Ok(Value::Undefined)
        })
    };
    for promise in calls.into_iter().map(start).collect::<Vec<_>>() {
        if let Err(Value::Error(error)) = task::settled(Ok(promise)).await {
            return Err(error);
        }
    }
    Ok(())
}

fn report(app: &Rc<App>, event: &'static str, stored: &Stored, ending: Result<(), Error>) {
    let values = stored.take();
    app.report(move |world| {
        world.count(
            if ending.is_ok() {
                event
            } else {
                "transaction rolled back"
            },
            1,
        );
        for value in values {
            world.check_receipt(value, ending.clone().map(|()| true));
        }
    });
}
