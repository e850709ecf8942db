//! The runtime's own loop of exchanges, in several tabs of one simulated device. The tabs crash and freeze
//! while they sell, the store fails, and the network loses and delays what they send.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use counterfoil::engine::counters::device::LEFT_OUT;
use counterfoil::engine::limits::EXCHANGE_IDLE_MS;
use counterfoil::engine::series::Issue;
use counterfoil::engine::sync::contact::Failure;
use counterfoil::engine::sync::exchange::{Answer, Request};
use counterfoil::engine::sync::outgoing::Outgoing;
use counterfoil::engine::sync::state::State;
use counterfoil::engine::{Error, View};
use counterfoil::platform::control::{self, Faults, Tab};
use counterfoil::platform::store::Source;
use counterfoil::platform::task::{self, Returned};
use counterfoil::platform::{self, Signal, Value, time};
use counterfoil::runtime::commit::{Access, Call};
use counterfoil::runtime::sync::Courier;
use counterfoil::runtime::{self, Handle, Settings};
use fastrand::Rng;
use serde_json::json;

use super::server::Server;
use super::shop::{BY_DEVICE, Shop};
use super::till::DEVICE_FIELD;
use super::wire;
use crate::app::{any_of, sleep};
use crate::seeds::{Outcome, Runs};
use crate::storm::Climate;
use crate::world::Tally;

/// Long enough for a late request, the lock of a frozen tab, and then the longest pause between tries.
const CALM_MS: i64 = 3 * EXCHANGE_IDLE_MS;

/// What the tabs and the simulator share.
#[derive(Default)]
struct Scene {
    server: RefCell<Server>,
    is_stormy: Cell<bool>,
    requests: Cell<u64>,
    /// The ref of each sale whose call resolved.
    sold: RefCell<Vec<String>>,
}

struct App {
    tab: Rc<Tab>,
    scene: Rc<Scene>,
    handle: RefCell<Option<Rc<Handle>>>,
    has_failed_to_open: Cell<bool>,
    /// How many of its calls of `connect`, `issue` and `sync.now` have not settled.
    pending: Cell<u32>,
    shown: RefCell<Option<State>>,
}

struct Device {
    random: Rng,
    scene: Rc<Scene>,
    shop: Shop,
    apps: Vec<Rc<App>>,
    server_backup: Option<Server>,
    steps: u64,
    tally: Tally,
}

#[test]
fn promises_hold_between_tabs() {
    let runs = Runs {
        name: "tabs",
        fixed_steps: 1_000,
        expected: &[
            "crash",
            "death at commit",
            "freeze",
            "lost connection",
            "sale",
            "server restored",
            "sync.now",
        ],
    };
    runs.simulate(|seed| {
        let mut random = Rng::with_seed(seed);
        let climate = Climate::new(&mut random);
        control::reset(seed, climate.has_web_locks);
        let mut device = Device {
            random,
            scene: Rc::default(),
            shop: Shop::new(),
            apps: Vec::new(),
            server_backup: None,
            steps: 0,
            tally: Tally::new(),
        };
        for _ in 0..3 {
            device.storm(climate.faults);
            device.calm(climate.has_web_locks);
        }
        device.apps.iter().for_each(|app| app.tab.kill());
        let Device { steps, tally, .. } = device;
        Outcome { steps, tally }
    });
}

impl Device {
    fn storm(&mut self, faults: Faults) {
        control::set_faults(faults);
        self.scene.is_stormy.set(true);
        for _ in 0..self.random.choice([3, 20, 100]).unwrap() {
            self.replace_apps();
            let app = self.random.choice(&self.apps).unwrap().clone();
            let event = self.act(&app);
            control::trace(Some(&app.tab), || event.into());
            *self.tally.entry(event.into()).or_default() += 1;
            let wait_ms = self.random.choice([0, 0, 1, 5, 30, 150, 2_000, 25_000]);
            self.pass_time(wait_ms.unwrap());
        }
    }

    fn act(&mut self, app: &Rc<App>) -> &'static str {
        self.steps += 1;
        match self.random.u32(..20) {
            roll if app.tab.is_frozen() && roll > 6 => "wait",
            _ if app.tab.is_frozen() => {
                app.tab.resume();
                "resume"
            }
            0 | 1 => {
                app.tab.kill();
                "crash"
            }
            2 | 3 => {
                app.tab.freeze();
                "freeze"
            }
            4 => match self.server_backup.take() {
                Some(backup) => {
                    self.scene.server.replace(backup);
                    "server restored"
                }
                None => {
                    self.server_backup = Some(self.scene.server.borrow().clone());
                    "server backed up"
                }
            },
            5..9 => {
                app.call(async |handle| _ = handle.exchanger.get().unwrap().now().await);
                "sync.now"
            }
            _ => {
                self.sell(app);
                "sale"
            }
        }
    }

    fn sell(&self, app: &Rc<App>) {
        let (series, scene) = (self.shop.series[BY_DEVICE].clone(), self.scene.clone());
        let reference = format!("s{}", self.steps);
        let call = Issue {
            key: vec![LEFT_OUT],
            reference: Some(reference.clone()),
            ..Issue::default()
        };
        app.call(async move |handle| {
            let issue = move |view: &mut View| series.issue(view, &call);
            let issued = handle
                .committer
                .run(Call::new("issue", Access::Write, issue));
            if issued.await.is_ok() {
                scene.sold.borrow_mut().push(reference);
            }
        });
    }

    /// Nobody calls `sync.now` in the calm, so the tabs must send the log by themselves.
    fn calm(&mut self, has_web_locks: bool) {
        control::set_faults(Faults::default());
        self.scene.is_stormy.set(false);
        let frozen = self.apps.iter().filter(|app| app.tab.is_frozen());
        frozen.for_each(|app| app.tab.resume());
        self.pass_time(EXCHANGE_IDLE_MS);
        self.replace_apps();
        self.pass_time(CALM_MS);
        for app in &self.apps {
            assert_eq!(
                app.pending.get(),
                0,
                "tab {} has a call that never settles",
                app.tab.id
            );
            let state = app.shown.borrow().clone().unwrap();
            let shown = (state.needs_number, state.unsent, state.problem);
            assert_eq!(shown, (false, 0, None), "the state in tab {}", app.tab.id);
        }
        let server = self.scene.server.borrow().clone();
        for reference in self.scene.sold.borrow().iter() {
            let label = format!("issue {reference}");
            let times = server.heard.iter().filter(|(_, heard)| *heard == label);
            assert_eq!(times.count(), 1, "{label}");
        }
        assert_eq!(server.devices.len(), 1, "the device took a second number");

        // Without a lock, tabs that wake together each send, and then follow their repeated turns.
        let most_requests = if has_web_locks { 5 } else { 20 };
        let before = self.scene.requests.get();
        self.pass_time(2 * EXCHANGE_IDLE_MS);
        let requests = self.scene.requests.get() - before;
        assert!(
            (1..=most_requests).contains(&requests),
            "an idle device made {requests} requests"
        );
    }

    fn replace_apps(&mut self) {
        for app in self.apps.iter().filter(|app| app.has_ended()) {
            app.tab.kill();
        }
        self.apps.retain(|app| !app.tab.is_dead());
        while self.apps.len() < 3 {
            self.steps += 1;
            let tab = control::new_tab(self.steps, self.random.u32(..4) > 0);
            self.apps.push(App::start(tab, &self.scene));
        }
    }

    fn pass_time(&mut self, elapsed_ms: i64) {
        let until_ms = time::deadline_ms(elapsed_ms);
        while control::step(until_ms) {
            control::take_landed();
        }
        for (fault, times) in control::take_tally() {
            *self.tally.entry(fault.into()).or_default() += times;
        }
    }
}

impl App {
    /// Opens the store as `connect` does.
    fn start(tab: Rc<Tab>, scene: &Rc<Scene>) -> Rc<Self> {
        let app = Rc::new(Self {
            tab,
            scene: scene.clone(),
            handle: RefCell::default(),
            has_failed_to_open: Cell::default(),
            pending: Cell::default(),
            shown: RefCell::default(),
        });
        let opening = app.clone();
        app.spawn(async move {
            let settings = Settings {
                app_version: Some(1),
                ..Settings::default()
            };
            let Ok(handle) = runtime::open(Source, settings, None).await else {
                return opening.has_failed_to_open.set(true);
            };
            handle.connect(DEVICE_FIELD, Box::new(Network(opening.clone())));
            let entered = handle.exchanger.get().unwrap().enter().await;
            opening.has_failed_to_open.set(entered.is_err());
            opening.handle.replace(Some(handle));
        });
        app
    }

    fn has_ended(&self) -> bool {
        let is_closed = |handle: &Rc<Handle>| !handle.life.is_open();
        self.has_failed_to_open.get() || self.handle.borrow().as_ref().is_some_and(is_closed)
    }

    fn call(self: &Rc<Self>, body: impl AsyncFnOnce(Rc<Handle>) + 'static) {
        let handle = self.handle.borrow().clone();
        if let Some(handle) = handle {
            self.spawn(async move { body(handle).await });
        }
    }

    fn spawn(self: &Rc<Self>, body: impl Future<Output = ()> + 'static) {
        let app = self.clone();
        self.pending.update(|count| count + 1);
        self.tab.run(|| {
            task::spawn(async move {
                body.await;
                app.pending.update(|count| count - 1);
            })
        });
    }
}

struct Network(Rc<App>);

impl Courier for Network {
    /// Resolves with the request and its answer as JSON, or with nothing if either was lost.
    fn send(&self, request: &Request, outgoing: &Outgoing, _: Signal) -> Returned {
        let (scene, request) = (self.0.scene.clone(), wire::request(request, outgoing, 20));
        scene.requests.update(|count| count + 1);
        Ok(task::promise(async move {
            let is_lost = || scene.is_stormy.get() && platform::random().is_multiple_of(5);
            let delay_ms = || {
                any_of(if scene.is_stormy.get() {
                    &[1, 20, 300, 15_000]
                } else {
                    &[20]
                })
            };
            sleep(delay_ms()).await;
            let answer = (!is_lost()).then(|| scene.server.borrow_mut().answer(&request, None));
            sleep(delay_ms()).await;
            Ok(match answer.filter(|_| !is_lost()) {
                Some(answer) => Value::Text(json!([request, answer]).to_string()),
                None => Value::Undefined,
            })
        }))
    }

    fn read_answer(&self, answer: &Value) -> Result<Answer, Error> {
        let Value::Text(text) = answer else {
            return Ok(Answer::Failed(Failure::Offline));
        };
        let pair: serde_json::Value = text.parse().unwrap();
        Ok(wire::answer(&pair[0], &pair[1]))
    }

    fn show(&self, state: &State) {
        self.0.shown.replace(Some(state.clone()));
    }

    fn range_source(&self) -> Value {
        Value::Undefined
    }
}
