use counterfoil::platform::channel::Channel;
use wasm_bindgen_test::wasm_bindgen_test;
use web_sys::BroadcastChannel;

use crate::support::{Inbox, unused_name};

fn open(database: &str, inbox: &std::rc::Rc<Inbox<Vec<u8>>>) -> Channel {
    let send = inbox.sender();
    Channel::open(database, Box::new(move |bytes| send(bytes.into())))
}

#[wasm_bindgen_test]
async fn messages_reach_the_stores_other_sessions_in_order() {
    let database = unused_name();
    let [own, peer, stranger] = [(); 3].map(|()| Inbox::new());
    let sender = open(&database, &own);
    let _others = (open(&unused_name(), &stranger), open(&database, &peer));
    let messages = [vec![1, 1], vec![0, 1, 6], vec![3, 2]];
    messages.iter().for_each(|message| sender.post(message));
    for message in messages {
        assert_eq!(peer.next().await, message);
    }
    assert!(own.is_empty() && stranger.is_empty());
}

#[wasm_bindgen_test]
async fn a_message_that_is_not_bytes_arrives_empty() {
    let (database, inbox) = (unused_name(), Inbox::new());
    let _channel = open(&database, &inbox);
    let raw = BroadcastChannel::new(&format!("counterfoil/{database}")).unwrap();
    raw.post_message(&"text".into()).unwrap();
    assert!(inbox.next().await.is_empty());
}
