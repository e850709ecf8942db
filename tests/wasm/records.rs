use std::rc::Rc;

use counterfoil::engine::{Code, Key, Part, Scan, View};
use counterfoil::platform::store::Connection;
use counterfoil::platform::store::codec::{key_from_js, key_to_js};
use counterfoil::platform::value::from_opaque;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{Note, key, note, run, store_with};

const LARGEST: i64 = (1 << 53) - 1;

fn awkward_keys() -> Vec<Key> {
    let numbers = [-LARGEST, -1, 0, 9, 10, 256, LARGEST].map(Part::Number);
    let texts = [
        "", "\0", "10", "9", "A", "a", "a\0", "ab", "é", "\u{d7ff}", "🧾", "\u{e000}", "\u{ffff}",
    ];
    let parts = numbers
        .into_iter()
        .chain(texts.map(|text| Part::Text(text.into())));
    let stems = parts.map(|part| Key::new("note").part(&part));
    stems
        .flat_map(|stem| [stem.clone(), stem.clone().number(1), stem.text("a")])
        .collect()
}

async fn scanned(connection: &Connection, scan: Scan) -> Vec<i64> {
    let hits = run(connection, move |view| view.scan(scan.clone()))
        .await
        .unwrap();
    hits.iter()
        .map(|hit| hit.read::<Note>().unwrap().0)
        .collect()
}

#[wasm_bindgen_test]
fn keys_come_back_as_they_went() {
    for key in awkward_keys() {
        assert_eq!(key_from_js(key_to_js(&key)), key);
    }
}

#[wasm_bindgen_test]
async fn the_browser_orders_keys_as_the_engine_does() {
    let connection = store_with(&[]).await;
    let write = |view: &mut View| {
        awkward_keys().into_iter().for_each(|key| view.put(key, ()));
        Ok(())
    };
    run(&connection, write).await.unwrap();
    let scan = Scan {
        keys_only: true,
        ..Scan::prefix(Key::new("note"), 1_000)
    };
    let hits = run(&connection, move |view| view.scan(scan.clone()))
        .await
        .unwrap();
    let mut sorted = awkward_keys();
    sorted.sort();
    assert_eq!(
        hits.iter().map(|hit| hit.key.clone()).collect::<Vec<_>>(),
        sorted
    );
}

#[wasm_bindgen_test]
async fn a_record_comes_back_with_its_users_value() {
    let connection = store_with(&[]).await;
    let write = |view: &mut View| {
        view.put_shared(
            key(1),
            Rc::new(Note(7)),
            Some(Rc::new(JsValue::from("data"))),
        );
        Ok(())
    };
    run(&connection, write).await.unwrap();
    let envelope = run(&connection, |view| view.envelope(&key(1)))
        .await
        .unwrap()
        .unwrap();
    assert_eq!(*envelope.read::<Note>(&key(1)).unwrap(), Note(7));
    assert_eq!(from_opaque(envelope.value.as_ref()), "data");
    assert_eq!(note(&connection, 2).await, None);
}

#[wasm_bindgen_test]
async fn scans_keep_to_their_bounds_limit_and_direction() {
    let connection = store_with(&[1, 2, 3, 4, 5, 6]).await;
    let cases: [(bool, bool, usize, &[i64]); 6] = [
        (false, false, 9, &[2, 3, 4, 5]),
        (false, true, 9, &[3, 4, 5]),
        (false, false, 2, &[2, 3]),
        (true, false, 9, &[5, 4, 3, 2]),
        (true, true, 9, &[4, 3, 2]),
        (true, false, 2, &[5, 4]),
    ];
    for (reverse, skip_start, limit, expected) in cases {
        let scan = Scan {
            lower: key(2),
            upper: key(5),
            skip_start,
            reverse,
            keys_only: false,
            limit,
        };
        assert_eq!(scanned(&connection, scan).await, expected);
    }
    assert!(
        scanned(&connection, Scan::prefix(Key::new("not"), 9))
            .await
            .is_empty()
    );
}

#[wasm_bindgen_test]
async fn several_scans_and_a_read_share_one_round() {
    let connection = store_with(&[1, 2, 3]).await;
    let counts = run(&connection, |view| {
        let all = |limit| Scan::prefix(Key::new("note"), limit);
        view.want(&key(2));
        let [backwards, keys, hits] = [
            Scan {
                reverse: true,
                ..all(3)
            },
            Scan {
                keys_only: true,
                ..all(1)
            },
            all(2),
        ]
        .map(|scan| view.scan(scan));
        Ok((
            backwards?.len(),
            keys?.len(),
            hits?.len(),
            view.require::<Note>(&key(2))?.0,
        ))
    });
    assert_eq!(counts.await.unwrap(), (3, 1, 2, 2));
}

#[wasm_bindgen_test]
async fn deleting_neighbours_spares_the_keys_around_them() {
    let connection = store_with(&[1, 2, 3, 4, 5, 6, 7]).await;
    let delete = |view: &mut View| {
        [2, 3, 4, 6]
            .into_iter()
            .for_each(|number| view.delete(key(number)));
        Ok(())
    };
    run(&connection, delete).await.unwrap();
    assert_eq!(
        scanned(&connection, Scan::prefix(Key::new("note"), 9)).await,
        [1, 5, 7]
    );
}

#[wasm_bindgen_test]
async fn late_reads_see_what_was_there_before_the_writes_and_name_what_is_missing() {
    let connection = store_with(&[1, 2, 4, 9]).await;
    let read_then_delete = |view: &mut View| {
        let deferred = [1, 2, 3, 4, 9, 20].map(|number| view.deferred(key(number)));
        view.delete(key(1));
        Ok(deferred)
    };
    let deferred = run(&connection, read_then_delete).await.unwrap();
    let found = deferred.map(|deferred| {
        deferred
            .read::<Note>()
            .map(|(note, _)| note.0)
            .map_err(|error| error.code)
    });
    assert_eq!(
        found,
        [
            Ok(1),
            Ok(2),
            Err(Code::Corrupt),
            Ok(4),
            Ok(9),
            Err(Code::Corrupt)
        ]
    );
    assert_eq!(note(&connection, 1).await, None);
}
