//! An app in a tab or worker: its handle, and the promises that it awaits.

mod transactions;
mod workers;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::limits::GATHER_MS;
use counterfoil::engine::queue::{Spec, Ticket};
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::{Code, SessionId};
use counterfoil::platform::control::{self, Tab};
use counterfoil::platform::store::Source;
use counterfoil::platform::{self, Alarm, PageEvent, task, time};
use counterfoil::runtime::queue::Worker;
use counterfoil::runtime::{self, Event, Handle, Settings};

pub use self::transactions::transact;
pub use self::workers::{change_workers, start_worker};
use crate::call::Call;
use crate::queue_calls::{self, QUEUES};
use crate::world::World;

type Report = Box<dyn FnOnce(&mut World)>;
/// Whether a promise has nothing left to wait for.
type IsDue = Box<dyn Fn(&World) -> bool>;

/// What the apps' code and the world share. That code runs in events, and so cannot reach the world.
#[derive(Clone, Default)]
pub struct Reports {
    queued: Rc<RefCell<Vec<Report>>>,
    pub is_stormy: Rc<Cell<bool>>,
}

impl Reports {
    pub fn take(&self) -> Vec<Report> {
        self.queued.take()
    }
}

pub struct App {
    pub tab: Rc<Tab>,
    /// It was frozen or hidden, so the others may rightly have found it silent.
    pub has_been_absent: Cell<bool>,
    /// It was there to hear of a sign-out.
    pub must_close: Cell<bool>,
    /// Claims that it took by hand.
    pub kept: RefCell<Vec<(usize, Ticket)>>,
    reports: Reports,
    handle: RefCell<Option<Rc<Handle>>>,
    has_ended: Cell<bool>,
    workers: RefCell<Vec<(usize, Rc<Worker>)>>,
    promises: RefCell<BTreeMap<u64, (String, IsDue)>>,
    last_promise: Cell<u64>,
    subscribed_ms: Cell<i64>,
    heard_ms: Rc<RefCell<BTreeMap<String, i64>>>,
}

impl App {
    pub fn start(world: &mut World) -> Rc<Self> {
        let app = Rc::new(Self {
            tab: control::new_tab(world.new_value(), !world.one_in(4)),
            has_been_absent: Cell::default(),
            must_close: Cell::default(),
            kept: RefCell::default(),
            reports: world.reports.clone(),
            handle: RefCell::default(),
            has_ended: Cell::default(),
            workers: RefCell::default(),
            promises: RefCell::default(),
            last_promise: Cell::default(),
            subscribed_ms: Cell::new(i64::MAX),
            heard_ms: Rc::default(),
        });
        let settings = Settings {
            busy_timeout_ms: world.pick(&[300, 300, 3_000]),
            unresponsive_after_ms: 4_000,
            head_bytes: world.head_bytes(),
            ..Settings::default()
        };
        let opening = app.clone();
        app.tab.run(|| {
            app.promise("open".into(), Box::new(|_| true), async move {
                match runtime::open(Source, settings, None).await {
                    Ok(handle) => opening.subscribe(handle),
                    Err(_) => opening.has_ended.set(true),
                }
            })
        });
        app
    }

    pub fn has_gone(&self) -> bool {
        self.tab.is_dead() || self.has_ended.get()
    }

    /// Whether it can make a call now.
    pub fn is_able(&self) -> bool {
        !self.tab.is_frozen() && self.open_handle().is_some()
    }

    pub fn session(&self) -> Option<SessionId> {
        Some(
            self.handle
                .borrow()
                .as_ref()
                .filter(|_| !self.has_gone())?
                .session
                .id(),
        )
    }

    pub fn works_on(&self, queue: usize) -> bool {
        self.open_handle().is_some() && self.workers.borrow().iter().any(|(own, _)| *own == queue)
    }

    pub fn is_stormy(&self) -> bool {
        self.reports.is_stormy.get()
    }

    pub fn report(self: &Rc<Self>, report: impl FnOnce(&mut World) + 'static) {
        let app = self.clone();
        self.reports
            .queued
            .borrow_mut()
            .push(Box::new(move |world| {
                world.acting = Some(app);
                report(world);
            }));
    }

    /// Calls a method as the package's driver does, if the app is able to.
    pub fn call(
        self: &Rc<Self>,
        title: String,
        body: impl AsyncFnOnce(Rc<Self>, Rc<Handle>) + 'static,
    ) {
        self.call_and_wait(title, Box::new(|_| true), body);
    }

    /// For a call that may rightly wait until `is_due`.
    pub fn call_and_wait(
        self: &Rc<Self>,
        title: String,
        is_due: IsDue,
        body: impl AsyncFnOnce(Rc<Self>, Rc<Handle>) + 'static,
    ) {
        let Some(handle) = self.open_handle().filter(|_| self.is_able()) else {
            return;
        };
        let (app, open_call) = (self.clone(), handle.life.open_call());
        self.tab.run(|| {
            self.promise(title, is_due, async move {
                body(app, handle).await;
                drop(open_call);
            })
        });
    }

    pub fn submit(self: &Rc<Self>, call: Call) {
        self.call(call.title.clone(), async |_, handle| {
            _ = handle.committer.run(call.for_runtime()).await
        });
    }

    pub fn await_idle(self: &Rc<Self>) {
        self.call_unguarded("idle", async |app, handle| {
            runtime::idle(&handle).await;
            app.report(|world| world.count("idle", 1));
        });
    }

    pub fn close(self: &Rc<Self>) {
        self.call_unguarded("close", async |app, handle| {
            handle.close().await;
            app.has_ended.set(true);
        });
    }

    pub fn close_everywhere(self: &Rc<Self>) {
        self.call_unguarded("close everywhere", async |_, handle| {
            _ = runtime::close_everywhere(&handle).await;
        });
    }

    pub fn reload(&self) {
        self.tab.dispatch(PageEvent::Hide);
        self.tab.kill();
    }

    pub fn settle_kept_claims(self: &Rc<Self>) {
        for (queue, ticket) in self.kept.take() {
            queue_calls::settle(self, queue, ticket);
        }
    }

    pub fn unsettled(&self, world: &World) -> Vec<String> {
        let promises = self.promises.borrow();
        let due = promises.iter().filter(|(_, (_, is_due))| is_due(world));
        due.map(|(number, (title, _))| {
            format!(
                "promise {number} of app {} is pending: {title}",
                self.tab.id
            )
        })
        .collect()
    }

    /// The changes that its subscriber has yet to hear of.
    pub fn unheard(&self, changed_ms: &BTreeMap<String, i64>) -> Vec<String> {
        let heard_ms = self.heard_ms.borrow();
        let is_unheard = |&(name, at_ms): &(&String, &i64)| {
            self.open_handle().is_some()
                && *at_ms > self.subscribed_ms.get()
                && heard_ms.get(name) < Some(at_ms)
        };
        let unheard = changed_ms.iter().filter(is_unheard);
        unheard
            .map(|(name, at_ms)| format!("app {} has not heard of {name} at {at_ms}", self.tab.id))
            .collect()
    }

    /// For a call that closing does not wait for.
    fn call_unguarded(
        self: &Rc<Self>,
        title: &str,
        body: impl AsyncFnOnce(Rc<Self>, Rc<Handle>) + 'static,
    ) {
        let Some(handle) = self.open_handle() else {
            return;
        };
        let app = self.clone();
        let call = async move { body(app, handle).await };
        self.tab
            .run(|| self.promise(title.into(), Box::new(|_| true), call));
    }

    fn open_handle(&self) -> Option<Rc<Handle>> {
        self.handle
            .borrow()
            .clone()
            .filter(|handle| handle.life.is_open())
    }

    fn promise(
        self: &Rc<Self>,
        title: String,
        is_due: IsDue,
        body: impl Future<Output = ()> + 'static,
    ) {
        control::trace(Some(&self.tab), || format!("calls {title}"));
        self.last_promise.update(|number| number + 1);
        let (app, number) = (self.clone(), self.last_promise.get());
        self.promises.borrow_mut().insert(number, (title, is_due));
        task::spawn(async move {
            body.await;
            app.promises.borrow_mut().remove(&number);
        });
    }

    fn subscribe(self: &Rc<Self>, handle: Rc<Handle>) {
        let (heard_ms, app) = (self.heard_ms.clone(), Rc::downgrade(self));
        let subscriber = move |event: Event| match event {
            Event::Notice(Notice::Changed { name, .. }) => {
                heard_ms
                    .borrow_mut()
                    .insert(name.clone(), time::steady_ms());
            }
            // As after a sign-out.
            Event::Error(error) if error.code == Code::Closed => {
                app.upgrade().inspect(|app| app.has_ended.set(true));
            }
            _ => {}
        };
        handle.life.events.subscribe(Rc::new(subscriber));
        // Until then it may not have been told what a tab that dies would owe it.
        self.subscribed_ms.set(time::deadline_ms(GATHER_MS));
        self.handle.replace(Some(handle));
    }
}

pub fn spec(queue: usize) -> Spec {
    Spec::named(QUEUES[queue])
}

/// For an app's own code, which cannot reach the world's random numbers.
pub fn any_of<T: Copy>(choices: &[T]) -> T {
    choices[platform::random() as usize % choices.len()]
}

pub async fn sleep(wait_ms: i64) {
    if wait_ms > 0 {
        Alarm::new().wait_until(time::deadline_ms(wait_ms)).await;
    }
}
