//! Messages between the sessions of one store. A lost one may delay work, but never loses it.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, MessageChannel, MessageEvent};

use crate::engine::SessionId;
use crate::engine::codec::{codec, decode, encode};
use crate::engine::notice::Notice;

use crate::host::{Listener, realm};

/// Tabs of different releases share the channel, so variants are only ever added, at the end.
#[derive(Debug, PartialEq)]
pub enum Message {
    Notices(Vec<Notice>),
    Ask(SessionId),
    Answer {
        session: SessionId,
        is_holding: bool,
    },
    Left(SessionId),
}

codec! {
    enum Message {
        0 => Notices(value),
        1 => Ask(value),
        2 => Answer { session, is_holding },
        3 => Left(value),
    }
}

/// Empty where the host has no BroadcastChannel.
pub struct Channel(Option<Ports>);

struct Ports {
    broadcast: BroadcastChannel,
    hop: MessageChannel,
    _listeners: [Listener; 2],
}

impl Channel {
    pub fn open(database: &str, on_message: Box<dyn Fn(Message)>) -> Self {
        Self(Ports::open(database, on_message).ok())
    }

    pub fn post(&self, message: &Message) {
        if let Some(ports) = &self.0 {
            _ = ports
                .broadcast
                .post_message(&Uint8Array::from(&encode(message)[..]));
        }
    }
}

impl Ports {
    fn open(database: &str, on_message: Box<dyn Fn(Message)>) -> Result<Self, JsValue> {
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
            if let Some(message) = decode(&realm::bytes(&data(event))) {
                on_message(message);
            }
        });
        receiver.start();
        Ok(Self {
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
