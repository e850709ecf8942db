//! `open`, `destroy` and the `Counterfoil` handle.

use std::rc::{Rc, Weak};

use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use super::promise::{NOTHING, call, promise};
use super::queue::RawQueue;
use super::sequence::RawSequence;
use super::series::RawSeries;
use super::{defaults, queue_arguments, reply, status};
use crate::engine::Code;
use crate::engine::header::Kind;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::notice::Notice;
use crate::engine::queue::Spec;
use crate::host::error::caused;
use crate::host::{self, task};
use crate::runtime::{self, Db, Event, Settings};
use crate::store::Source;

#[wasm_bindgen]
pub struct RawStore {
    db: Rc<Db>,
}

#[wasm_bindgen]
pub struct RawSubscription {
    db: Rc<Db>,
    subscriber: Weak<dyn Fn(Event)>,
}

/// `wrap` makes the package's handle from a `RawStore`.
#[wasm_bindgen]
pub fn open(wrap: Function, name: JsValue, options: JsValue) -> Promise {
    promise(async move {
        let options = Argument::new("options", options);
        let names = [
            "durability",
            "busyTimeoutMs",
            "unresponsiveAfterMs",
            "onCreate",
            "connection",
        ];
        let fields = options.fields(&names)?;
        let (source, settings) = (source(name, &fields, &options.value)?, settings(&fields)?);
        let on_create = fields.read("onCreate", Argument::function)?;
        let db = Db::open(source, settings, on_create.is_some()).await?;
        let handle = wrap.call1(&JsValue::UNDEFINED, &RawStore { db: db.clone() }.into())?;
        if let Some(on_create) = on_create.filter(|_| db.is_creator()) {
            let created = match task::settled(on_create.call1(&options.value, &handle)).await {
                Ok(_) => db.finish_creation().await.map_err(JsValue::from),
                Err(thrown) => Err(thrown),
            };
            if let Err(error) = created {
                db.close().await;
                return Err(error);
            }
        }
        Ok(handle)
    })
}

#[wasm_bindgen]
pub fn destroy(name: JsValue, options: JsValue) -> Promise {
    promise(async move {
        let options = Argument::new("options", options);
        let source = source(name, &options.fields(&["connection"])?, &options.value)?;
        runtime::destroy(source).await?;
        NOTHING
    })
}

#[wasm_bindgen]
impl RawStore {
    #[wasm_bindgen(getter)]
    pub fn id(&self) -> String {
        self.db.store_id()
    }

    pub fn sequence(&self, name: JsValue, options: JsValue) -> Result<RawSequence, JsValue> {
        let name = Argument::new("name", name).label(NAME_LENGTH)?;
        Ok(RawSequence::new(
            self.db.clone(),
            name,
            &Argument::new("options", options),
        )?)
    }

    /// `raw_queue` gives a new `RawQueue` for a queue's handle.
    pub fn series(
        &self,
        raw_queue: Function,
        name: JsValue,
        options: JsValue,
    ) -> Result<RawSeries, JsValue> {
        let name = Argument::new("name", name).label(NAME_LENGTH)?;
        Ok(RawSeries::new(
            self.db.clone(),
            name,
            &Argument::new("options", options),
            raw_queue,
        )?)
    }

    pub fn queue(&self, name: JsValue, options: JsValue) -> Result<RawQueue, JsValue> {
        let name = Argument::new("name", name).label(NAME_LENGTH)?;
        let patch = queue_arguments::queue_options(&Argument::new("options", options))?;
        Ok(RawQueue::new(self.db.clone(), Spec::new(&name, patch)))
    }

    pub fn transaction(&self, body: JsValue, options: JsValue) -> Promise {
        let db = self.db.clone();
        call(&self.db, async move {
            let body = Argument::new("body", body).function()?;
            let options = Argument::new("options", options);
            let timeout_ms = options
                .fields(&["timeoutMs"])?
                .read("timeoutMs", Argument::timeout_ms)?;
            db.check_open()?;
            let timeout_ms = timeout_ms.unwrap_or(defaults::TRANSACTION_TIMEOUT_MS);
            db.transaction(body, timeout_ms).await
        })
    }

    pub fn subscribe(&self, listener: JsValue) -> Result<RawSubscription, JsValue> {
        let listener = Argument::new("listener", listener).function()?;
        let db = Rc::downgrade(&self.db);
        let subscriber: Rc<dyn Fn(Event)> = Rc::new(move |event| {
            let Some(change) = change(event) else { return };
            let Err(thrown) = listener.call1(&JsValue::UNDEFINED, &change) else {
                return;
            };
            host::log_error(&thrown);
            // Telling of a failure to hear of a failure would never end.
            if let (Event::Notice(_), Some(db)) = (event, db.upgrade()) {
                db.report(&caused(
                    Code::InvalidArgument,
                    "A listener given to subscribe threw.",
                    thrown,
                ));
            }
        });
        let subscription = RawSubscription {
            db: self.db.clone(),
            subscriber: Rc::downgrade(&subscriber),
        };
        if self.db.check_open().is_ok() {
            self.db.subscribe(subscriber);
        }
        Ok(subscription)
    }

    pub fn status(&self) -> Promise {
        call(&self.db, status::status(self.db.clone()))
    }

    pub fn close(&self) -> Promise {
        let db = self.db.clone();
        promise(async move {
            db.close().await;
            NOTHING
        })
    }
}

#[wasm_bindgen]
impl RawSubscription {
    pub fn end(&self) {
        self.db.unsubscribe(&self.subscriber);
    }
}

fn source(name: JsValue, fields: &Fields, this: &JsValue) -> Read<Source> {
    let name = Argument::new("name", name).label(NAME_LENGTH)?;
    let connection = fields.read("connection", Argument::function)?;
    Ok(connection.map_or(Source::Own(name), |connect| {
        Source::App(connect.bind0(this))
    }))
}

fn settings(options: &Fields) -> Read<Settings> {
    let usual = Settings::default();
    let is_strict = options.read("durability", |durability| {
        Ok(durability.choice(&["strict", "default"])? == 0)
    })?;
    Ok(Settings {
        is_strict: is_strict.unwrap_or(usual.is_strict),
        busy_timeout_ms: options
            .read("busyTimeoutMs", Argument::timeout_ms)?
            .unwrap_or(usual.busy_timeout_ms),
        unresponsive_after_ms: options
            .read("unresponsiveAfterMs", Argument::timeout_ms)?
            .unwrap_or(usual.unresponsive_after_ms),
    })
}

fn change(event: Event) -> Option<JsValue> {
    let named = |kind: &str, name: &str, more: &[(&str, JsValue)]| {
        let mut fields = vec![("type", kind.into()), ("name", name.into())];
        fields.extend_from_slice(more);
        reply::object(&fields)
    };
    Some(match event {
        Event::Error(error) => {
            reply::object(&[("type", "error".into()), ("error", error.clone().into())])
        }
        Event::Notice(Notice::Changed { kind, name }) => {
            let kind = match kind {
                Kind::Sequence => "sequence",
                Kind::Series => "series",
                Kind::Queue => "queue",
            };
            named(kind, name, &[])
        }
        Event::Notice(Notice::Recovered { queue, ids }) => named(
            "recovered",
            queue,
            &[(
                "ids",
                ids.iter()
                    .map(|&id| reply::number(id))
                    .collect::<Array>()
                    .into(),
            )],
        ),
        Event::Notice(Notice::RangeLow {
            name,
            key,
            remaining,
        }) => named(
            "rangeLow",
            name,
            &[
                ("key", reply::key(key)),
                ("remaining", reply::number(*remaining)),
            ],
        ),
        Event::Notice(_) => return None,
    })
}
