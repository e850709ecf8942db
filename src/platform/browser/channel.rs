//! Broadcasts between the sessions of one store.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, MessageChannel, MessageEvent};

use super::{Held, Holding, Listener, realm};

pub type OnMessage = Box<dyn Fn(&[u8])>;

/// Empty where the host has no BroadcastChannel.
pub struct Channel(Option<Ports>);

struct Ports {
    broadcast: BroadcastChannel,
    hop: MessageChannel,
    _listeners: [Listener; 2],
    _held: [Held; 3],
}

impl Channel {
    pub fn open(database: &str, on_message: OnMessage) -> Self {
        Self(Ports::open(database, on_message).ok())
    }

    pub fn post(&self, bytes: &[u8]) {
        if let Some(ports) = &self.0 {
            _ = ports.broadcast.post_message(&Uint8Array::from(bytes));
        }
    }
}

impl Ports {
    fn open(database: &str, on_message: OnMessage) -> Result<Self, JsValue> {
        // A frozen tab still hears broadcasts, but not its own MessageChannel. Passing each message
        // through one keeps such a tab from answering, or from starting a transaction that it
        // would never finish.
        let hop = MessageChannel::new()?;
        let broadcast = BroadcastChannel::new(&format!("counterfoil/{database}"))?;
        let data = |event: JsValue| event.unchecked_ref::<MessageEvent>().data();
        let (sender, receiver) = (hop.port1(), hop.port2());
        let relay = Listener::new(&broadcast, "message", move |event| {
            _ = sender.post_message(&data(event))
        });
        let deliver = Listener::new(&receiver, "message", move |event| {
            on_message(&realm::bytes(&data(event)));
        });
        receiver.start();
        let ends: [&JsValue; 3] = [&broadcast, &hop.port1(), &receiver];
        let _held = ends.map(|end| Held::new(Holding::Closable, end));
        Ok(Self {
            _held,
            broadcast,
            hop,
            _listeners: [relay, deliver],
        })
    }
}

impl Drop for Ports {
    fn drop(&mut self) {
        self.broadcast.close();
        self.hop.port1().close();
        self.hop.port2().close();
    }
}
