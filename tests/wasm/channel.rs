use counterfoil::engine::notice::Notice;
use counterfoil::session::{Channel, Message};
use js_sys::Uint8Array;
use wasm_bindgen_test::wasm_bindgen_test;
use web_sys::BroadcastChannel;

use crate::support::{Inbox, unused_name};

#[wasm_bindgen_test]
async fn messages_reach_the_stores_other_sessions_in_order() {
    let database = unused_name();
    let [own, peer, stranger] = [(); 3].map(|()| Inbox::new());
    let sender = Channel::open(&database, own.sender());
    let _stranger = Channel::open(&unused_name(), stranger.sender());
    let _peer = Channel::open(&database, peer.sender());
    let messages = [
        Message::Ask(1),
        Message::Notices(vec![Notice::Claimable {
            queue: "mail".into(),
        }]),
        Message::Left(2),
    ];
    messages.iter().for_each(|message| sender.post(message));
    for message in messages {
        assert_eq!(peer.next().await, message);
    }
    assert!(own.is_empty() && stranger.is_empty());
}

#[wasm_bindgen_test]
async fn a_message_that_cannot_be_read_is_passed_over() {
    let (database, inbox) = (unused_name(), Inbox::new());
    let _channel = Channel::open(&database, inbox.sender());
    let raw = BroadcastChannel::new(&format!("counterfoil/{database}")).unwrap();
    raw.post_message(&"text".into()).unwrap();
    let (unknown, ask) = ([99, 1], [1, 7]);
    for bytes in [unknown, ask] {
        raw.post_message(&Uint8Array::from(&bytes[..])).unwrap();
    }
    assert_eq!(inbox.next().await, Message::Ask(7));
}
