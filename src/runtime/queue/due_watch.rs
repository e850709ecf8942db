//! Tells subscribers when time alone has changed a queue that they have read. No commit marks the
//! moment at which a job falls due or a pause ends, so a live query would otherwise stay stale.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Queues;
use crate::engine::queue;
use crate::engine::store::definitions::Kind;
use crate::engine::store::notice::Notice;
use crate::platform::{Alarm, task, time};
use crate::runtime::commit::{Access, Call};

/// For each queue, the alarm of the task that waits for its next change. A task whose alarm has been
/// replaced ends without telling subscribers.
#[derive(Default)]
pub(super) struct DueWatches(RefCell<BTreeMap<Rc<str>, Rc<Alarm>>>);

impl Queues {
    /// Plans to tell subscribers when time next changes the queue. Call this beside each read of a
    /// queue, so that both share one transaction and one read of the queue's root.
    pub fn watch_due(self: &Rc<Self>, name: &Rc<str>) {
        if !self.life.events.has_subscribers() {
            return;
        }
        let queue_name = name.clone();
        let look = Call::new("queue.watch", Access::Read, move |view| {
            queue::next_change_in_ms(view, &queue_name)
        });
        let (looked, queues, name) = (self.committer.run(look), self.clone(), name.clone());
        task::spawn(async move {
            // Ignore a failure here. The app's own read in the same transaction meets it too, and
            // reports it.
            if let Ok(wait_ms) = looked.await {
                queues.tell_after(name, wait_ms).await;
            }
        });
    }

    async fn tell_after(&self, name: Rc<str>, wait_ms: Option<i64>) {
        let watches = &self.due_watches.0;
        let earlier = watches.borrow_mut().remove(&name);
        earlier.inspect(|earlier| earlier.ring());
        let Some(wait_ms) = wait_ms else {
            return;
        };
        let (alarm, due_ms) = (self.life.events.alarm(), time::deadline_ms(wait_ms));
        watches.borrow_mut().insert(name.clone(), alarm.clone());
        let is_current = || {
            watches
                .borrow()
                .get(&name)
                .is_some_and(|own| Rc::ptr_eq(own, &alarm))
        };
        while is_current() && self.life.is_open() {
            if time::steady_ms() >= due_ms {
                let (kind, name) = (Kind::Queue, String::from(&*name));
                return self.life.events.deliver(&Notice::Changed { kind, name });
            }
            alarm.wait_until(due_ms).await;
        }
    }
}
