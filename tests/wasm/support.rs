//! Runs engine rules on IndexedDB with none of the runtime between.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::store::codec::{Codec, Reader};
use counterfoil::engine::store::cohort::{Cohort, rule};
use counterfoil::engine::store::plan::{Plan, Storing};
use counterfoil::engine::{Env, Error, Key, Record, Ruling, View};
use counterfoil::platform::store::{Connection, Mode, Source, Transaction};
use counterfoil::platform::zones::HostLocale;
use counterfoil::platform::{self, Alarm};

#[derive(Debug, PartialEq)]
pub struct Note(pub i64);

impl Codec for Note {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        Self(Codec::read(reader))
    }
}

impl Record for Note {}

pub fn unused_name() -> String {
    format!("test-{}", platform::random())
}

pub fn key(number: i64) -> Key {
    Key::new("note").number(number)
}

pub async fn connect(name: &str) -> Rc<Connection> {
    let connection = Connection::new(Source::Own(name.into()), true, i64::MAX);
    connection.connect().await.unwrap();
    connection
}

/// Fetches until `call` is decided, and sends nothing.
pub async fn decide<R: 'static>(
    transaction: &Transaction,
    call: impl Fn(&mut View) -> Ruling<R> + 'static,
) -> Result<(R, Plan), Error> {
    let env = Env {
        trusts_clock: false,
        app_version: None,
        now_ms: 0,
        seed: 0,
        session: 0,
        locale: &HostLocale,
    };
    let (rules, mut cohort) = ([rule(call)], Cohort::default());
    while let Some(wants) = cohort.advance(&rules, None, &env)? {
        transaction.fetch(wants, &mut cohort).await?;
    }
    let (mut results, plan, _) = cohort.finish(Storing {
        stamp: None,
        new_version: 1,
        head_bytes: 0,
    });
    Ok((*results.remove(0)?.downcast().unwrap(), plan))
}

/// Runs `call` in a transaction of its own, through to the commit.
pub async fn run<R: 'static>(
    connection: &Connection,
    call: impl Fn(&mut View) -> Ruling<R> + 'static,
) -> Result<R, Error> {
    let transaction = connection.begin(Mode::Write)?;
    let (reply, plan) = decide(&transaction, call).await?;
    let sent = transaction.send(&plan.reads, &plan.writes)?;
    transaction.commit_whole(None).await?;
    let ended = transaction.ended().await;
    ended.map_err(|error| sent.failure().unwrap_or(error))?;
    transaction.await_reads(&sent, &plan.reads).await;
    assert!(sent.supply(&plan.reads).is_empty());
    Ok(reply)
}

/// A new store whose notes hold these numbers, each under its own key.
pub async fn store_with(numbers: &'static [i64]) -> Rc<Connection> {
    let connection = connect(&unused_name()).await;
    let write = move |view: &mut View| {
        numbers
            .iter()
            .for_each(|&number| view.put(key(number), Note(number)));
        Ok(())
    };
    run(&connection, write).await.unwrap();
    connection
}

pub async fn note(connection: &Connection, number: i64) -> Option<i64> {
    let note = run(connection, move |view| view.get::<Note>(&key(number))).await;
    note.unwrap().map(|note| note.0)
}

/// What callbacks have reported, in order.
pub struct Inbox<T> {
    items: RefCell<Vec<T>>,
    alarm: Rc<Alarm>,
}

impl<T: 'static> Inbox<T> {
    pub fn new() -> Rc<Self> {
        Rc::new(Self {
            items: Default::default(),
            alarm: Alarm::new(),
        })
    }

    pub fn sender(self: &Rc<Self>) -> Box<dyn Fn(T)> {
        let inbox = self.clone();
        Box::new(move |item| {
            inbox.items.borrow_mut().push(item);
            inbox.alarm.ring();
        })
    }

    pub fn is_empty(&self) -> bool {
        self.items.borrow().is_empty()
    }

    pub async fn next(&self) -> T {
        while self.is_empty() {
            self.alarm.wait().await;
        }
        self.items.borrow_mut().remove(0)
    }
}
