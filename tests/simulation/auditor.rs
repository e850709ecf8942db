//! Takes each call that lands to its model, and compares what callers were told with what landed.

use std::any::Any;
use std::collections::BTreeSet;
use std::rc::Rc;

use counterfoil::engine::store::cohort::Reply;
use counterfoil::engine::store::definitions::Kind;
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::{Error, SessionId};
use counterfoil::platform::control::{Landed, Observed, trace};
use counterfoil::platform::time;
use counterfoil::runtime::commit::Operation;

use crate::call::{Call, Shared};
use crate::queue_calls as queue;
use crate::world::World;
use crate::{chain_calls, closing_calls, import_calls, range_calls, sequence_calls, series_calls};

/// The values of new jobs and documents.
#[derive(Default)]
pub struct Receipts {
    landed: BTreeSet<u64>,
    refused: BTreeSet<u64>,
}

impl Receipts {
    pub fn note_landed(&mut self, value: u64) {
        assert!(
            !self.refused.contains(&value),
            "a call that was refused has landed"
        );
        assert!(self.landed.insert(value), "a call has landed twice");
    }
}

impl World {
    pub fn audit(&mut self, landed: Landed) {
        self.now_ms = landed.now_ms;
        let index = self
            .apps
            .iter()
            .position(|app| Rc::ptr_eq(&app.tab, &landed.tab));
        self.acting = index.map(|index| self.apps[index].clone());
        let written = landed.notices.iter().filter_map(|notice| match notice {
            Notice::Changed { kind, name } if *kind == Kind::Queue => Some(queue::index_of(name)),
            _ => None,
        });
        self.written_queues = written.collect();
        for call in &landed.calls {
            self.steps += 1;
            if let Err(error) = &call.reply {
                self.count(&format!("{:?}", error.code), 1);
            }
            assert!(self.check(call, &landed), "no model knows this operation");
            trace(Some(&landed.tab), || format!("landed {}", self.doing));
        }
        for notice in &landed.notices {
            let Notice::Changed { kind, name } = notice else {
                continue;
            };
            self.changed_ms.insert(name.clone(), time::steady_ms());
            match kind {
                Kind::Queue => {
                    // A series' call may write a queue too, and so correct that queue's clock.
                    let model = self.queues[queue::index_of(name)].at(self.now_ms, None);
                    model.note_write(self.now_ms);
                }
                _ => self.numbering_commits += 1,
            }
        }
    }

    /// For what a caller was told of a call that would store `value`: whether it did, or why not.
    pub fn check_receipt(&mut self, value: u64, told: Result<bool, Error>) {
        self.doing = format!("checking the receipt for {value}: {told:?}");
        match told {
            Ok(false) => {}
            Ok(true) => assert!(
                self.receipts.landed.contains(&value),
                "an acknowledged call is lost"
            ),
            Err(error) if error.may_have_committed => self.count("refused: in doubt", 1),
            Err(error) => {
                assert!(
                    !self.receipts.landed.contains(&value),
                    "a call that landed was refused"
                );
                self.receipts.refused.insert(value);
                self.count(&format!("refused: {:?}", error.code), 1);
            }
        }
    }

    fn check(&mut self, call: &Observed, landed: &Landed) -> bool {
        let session: SessionId = landed.session;
        self.try_as(call, check_call)
            || self.try_as(call, queue::check_add)
            || self.try_as(call, queue::check_take)
            || self.try_as(call, queue::check_settle)
            || self.try_as(call, queue::check_begin_step)
            || self.try_as(call, queue::check_store)
            || self.try_as(call, queue::check_get)
            || self.try_as(call, queue::check_counts)
            || self.try_as(call, queue::check_list)
            || self.try_as(call, queue::check_health)
            || self.try_as(call, queue::check_retry)
            || self.try_as(call, queue::check_retry_some)
            || self.try_as(call, queue::check_hurry)
            || self.try_as(call, queue::check_farewell)
            || self.try_as(call, |world, recover, reply| {
                queue::check_recover(world, recover, reply, session)
            })
            || self.try_as(call, sequence_calls::check_cache_draw)
            || self.try_as(call, series_calls::check_issue)
            || self.try_as(call, |world, rows, reply| {
                import_calls::check_import(world, rows, reply, &landed.tab)
            })
            || self.try_as(call, chain_calls::check)
            || self.try_as(call, closing_calls::check)
            || self.try_as(call, range_calls::check_begin)
            || self.try_as(call, range_calls::check_finish)
            || self.try_as(call, range_calls::check_abandon)
    }

    /// False if the call is no `O`.
    fn try_as<O: Operation>(
        &mut self,
        call: &Observed,
        check: impl FnOnce(&mut Self, &O, Result<O::Reply, Error>),
    ) -> bool {
        let Some(operation) = <dyn Any>::downcast_ref::<O>(&*call.operation) else {
            return false;
        };
        std::any::type_name::<O>().clone_into(&mut self.doing);
        let copy = |reply: &Reply| reply.downcast_ref::<O::Reply>().unwrap().clone();
        check(
            self,
            operation,
            call.reply.as_ref().map(copy).map_err(Error::clone),
        );
        true
    }
}

/// A call that wrote nothing may land again, when its answer was lost. If it wrote, the model soon differs.
fn check_call(world: &mut World, call: &Call, reply: Result<Shared, Error>) {
    if let Some(check) = call.check.take() {
        world.doing.clone_from(&call.title);
        check(world, reply.map(|shared| shared.take().unwrap()));
    }
}
