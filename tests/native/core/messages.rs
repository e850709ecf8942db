use counterfoil::engine::store::notice::Notice;
use counterfoil::runtime::peers::message::{Broadcast, Message, decode, encode};

/// A notice or a message of a later release.
const UNKNOWN: [u8; 4] = [99, 1, 2, 3];

fn claimable(queue: &str) -> Notice {
    let queue = queue.into();
    Notice::Claimable { queue }
}

/// A message of notices, in which `None` stands for an unknown one.
fn notices_with_unknown(notices: &[Option<Notice>]) -> Vec<u8> {
    let mut bytes = vec![0, notices.len() as u8];
    for notice in notices {
        match notice {
            Some(known) => bytes.extend(&encode(&[Message::Notices(vec![known.clone()])])[2..]),
            None => bytes.extend(UNKNOWN),
        }
    }
    bytes
}

fn every_kind() -> Vec<Message> {
    let (session, notices) = (7, vec![claimable("mail"), Notice::Header]);
    vec![
        Message::Notices(notices.clone()),
        Message::Ask(session),
        Message::Answer {
            session,
            is_holding: true,
        },
        Message::Left(session),
        Message::Owes { session, notices },
        Message::Emptied {
            queue: "mail".into(),
            retry_in_ms: Some(500),
        },
    ]
}

#[test]
fn messages_before_an_unknown_one_are_heard() {
    let expected = Broadcast {
        messages: every_kind(),
        hides_notices: false,
    };
    let bytes = encode(&every_kind());
    assert_eq!(decode(&bytes), expected);
    assert_eq!(decode(&[&bytes[..], &UNKNOWN].concat()), expected);
}

#[test]
fn notices_before_an_unknown_one_are_heard() {
    let heard = decode(&notices_with_unknown(&[Some(claimable("mail")), None]));
    assert_eq!(heard.messages, [Message::Notices(vec![claimable("mail")])]);
    assert!(!heard.hides_notices);
}

#[test]
fn notices_behind_an_unknown_one_are_known_to_be_hidden() {
    let notices = [Some(claimable("mail")), None, Some(claimable("photos"))];
    let heard = decode(&notices_with_unknown(&notices));
    assert_eq!(heard.messages, [Message::Notices(vec![claimable("mail")])]);
    assert!(heard.hides_notices);
}

#[test]
fn a_broadcast_that_is_cut_short_invents_no_message() {
    let (sent, bytes) = (every_kind(), encode(&every_kind()));
    for length in 0..bytes.len() {
        let heard = decode(&bytes[..length]).messages;
        match (&heard[..], &sent[0]) {
            ([Message::Notices(some)], Message::Notices(all)) => assert!(all.starts_with(some)),
            _ => assert!(sent.starts_with(&heard), "{length}: {heard:?}"),
        }
    }
}

#[test]
fn a_count_of_notices_beyond_the_bytes_ends_at_once() {
    let heard = decode(&[[0].as_slice(), &[0xff; 8], &[0x7f]].concat());
    assert_eq!(heard.messages, [Message::Notices(Vec::new())]);
}
