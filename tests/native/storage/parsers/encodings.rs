//! Keys, and the bytes that reach a tab from outside its store: messages and marks.

use counterfoil::engine::halt::mark::Mark;
use counterfoil::engine::store::codec::{decode, encode};
use counterfoil::engine::store::header::{self};
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::{Key, Part};
use counterfoil::runtime::peers::message::{self, Message};

use super::Case;
use crate::backup::support::halt_in_force;
use crate::storage::damage::victims;
use crate::storage::fixture::load;
use crate::storage::questions::open;

/// Each input holds the parts of two keys.
pub fn keys() -> Vec<Case> {
    let case = |pair: &[Key]| {
        let seed = encode(&(pair[0].parts(), pair[1].parts()));
        Case::of_bytes("two keys", &seed, |bytes| {
            let Some((one, other)) = decode::<(Vec<Part>, Vec<Part>)>(bytes) else {
                return false;
            };
            let keys = [&one, &other].map(|parts| Key::from_parts(parts));
            assert_eq!(keys[0].parts(), one);
            assert_eq!(
                keys[0].cmp(&keys[1]),
                in_indexeddb(&one).cmp(&in_indexeddb(&other))
            );
            true
        })
    };
    victims(&load(1)).chunks_exact(2).map(case).collect()
}

/// Numbers sort before texts, and texts by their UTF-16 units.
fn in_indexeddb(parts: &[Part]) -> Vec<(Option<Vec<u16>>, i64)> {
    let rank = |part: &Part| match part {
        Part::Number(number) => (None, *number),
        Part::Text(text) => (Some(text.encode_utf16().collect()), 0),
    };
    parts.iter().map(rank).collect()
}

pub fn messages() -> Vec<Case> {
    let (session, queue) = (7, || String::from("mail"));
    let notices = vec![
        Notice::Recovered {
            queue: queue(),
            ids: vec![4],
        },
        Notice::RangeLow {
            name: "tickets".into(),
            key: vec![("till".into(), Part::Number(7))],
            remaining: 2,
        },
        Notice::Header,
    ];
    let case = |seed| {
        Case::of_bytes("a broadcast", &message::encode(&[seed]), |bytes| {
            let heard = message::decode(bytes).unwrap_or_default();
            let again = message::decode(&message::encode(&heard));
            assert_eq!(again.as_ref(), Some(&heard));
            !heard.is_empty()
        })
    };
    let seeds = [
        Message::Notices(notices.clone()),
        Message::Answer {
            session,
            is_holding: true,
        },
        Message::Owes { session, notices },
        Message::Emptied {
            queue: queue(),
            retry_in_ms: Some(500),
        },
    ];
    seeds.map(case).into()
}

pub fn marks() -> Vec<Case> {
    let whole = load(1);
    let store_id = open(&whole)
        .unwrap()
        .run(header::get)
        .unwrap()
        .store_id
        .clone();
    let seed = encode(&(store_id.clone(), 0_u64));
    vec![Case::of_bytes("a mark", &seed, move |bytes| {
        let Some(mark) = decode::<Mark>(bytes) else {
            return false;
        };
        let is_ahead = mark.store_id == store_id && mark.ledger_version > 0;
        let mut store = open(&whole).unwrap();
        store.run(move |view| mark.check(view)).unwrap();
        assert_eq!(halt_in_force(&mut store).is_some(), is_ahead);
        true
    })]
}
