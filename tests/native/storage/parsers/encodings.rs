//! Keys, and the bytes that reach a tab from outside its store: messages and marks.

use counterfoil::engine::counters::position;
use counterfoil::engine::halt::marks::Marks;
use counterfoil::engine::store::codec::{decode, encode};
use counterfoil::engine::store::header::{self, FIRST_FORMAT};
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
    victims(&load(FIRST_FORMAT))
        .chunks_exact(2)
        .map(case)
        .collect()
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

/// Each seed marks one of the fixture's counters where it stands.
pub fn marks() -> Vec<Case> {
    let whole = load(FIRST_FORMAT);
    let mut store = open(&whole).unwrap();
    let store_id = store.run(header::get).unwrap().store_id.clone();
    let case = |key: &Key| {
        let (counter, whole, resumes) = (key.clone(), whole.clone(), 0_u32);
        let reached = store.run(move |view| position(view, &counter)).unwrap()?;
        let seed = encode(&vec![((store_id.clone(), key.parts()), (resumes, reached))]);
        Some(Case::of_bytes("marks", &seed, move |bytes| {
            let Some(read) = decode::<Marks>(bytes) else {
                return false;
            };
            let (mut marks, mut store) = (Marks::default(), open(&whole).unwrap());
            marks.merge(&read);
            let has_halted = store.run(move |view| marks.check(view)).unwrap();
            assert_eq!(has_halted, halt_in_force(&mut store).is_some());
            true
        }))
    };
    whole.keys().filter_map(case).collect()
}
