use counterfoil::engine::store::notice::Notice;
use counterfoil::runtime::peers::message::{Message, decode, encode};

/// A notice or a message of a later release.
const UNKNOWN: [u8; 4] = [99, 1, 2, 3];

fn claimable(queue: &str) -> Notice {
    let queue = queue.into();
    Notice::Claimable { queue }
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
fn every_kind_of_message_is_heard_as_it_was_sent() {
    assert_eq!(decode(&encode(&every_kind())), Some(every_kind()));
}

#[test]
fn an_unknown_message_or_notice_makes_the_broadcast_unreadable() {
    assert_eq!(
        decode(&[&encode(&every_kind())[..], &UNKNOWN].concat()),
        None
    );
    assert_eq!(decode(&[[0, 1].as_slice(), &UNKNOWN].concat()), None);
}

#[test]
fn a_broadcast_that_is_cut_short_invents_no_message() {
    let (sent, bytes) = (every_kind(), encode(&every_kind()));
    for length in 0..bytes.len() {
        let heard = decode(&bytes[..length]).unwrap_or_default();
        assert!(sent.starts_with(&heard), "{length}: {heard:?}");
    }
}

#[test]
fn a_count_of_notices_beyond_the_bytes_ends_at_once() {
    assert_eq!(
        decode(&[[0].as_slice(), &[0xff; 8], &[0x7f]].concat()),
        None
    );
}
