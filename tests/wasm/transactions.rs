use std::rc::Rc;

use counterfoil::engine::{Code, Error, Ruling, View};
use counterfoil::platform::store::{Mode, Transaction};
use js_sys::Object;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{Note, decide, key, note, run, store_with};

fn write_one(view: &mut View) -> Ruling<()> {
    view.put(key(1), Note(100));
    Ok(())
}

async fn send_one(transaction: &Transaction) {
    let ((), plan) = decide(transaction, write_one).await.unwrap();
    let sent = transaction.send(&plan.reads, &plan.writes).unwrap();
    transaction.confirm(&sent).await.unwrap();
}

fn busy() -> Error {
    Error::new(Code::Busy, "")
}

#[wasm_bindgen_test]
async fn an_abort_undoes_confirmed_writes_and_keeps_its_reason() {
    let connection = store_with(&[1]).await;
    let transaction = connection.begin(Mode::Write).unwrap();
    send_one(&transaction).await;
    transaction.idle().await.unwrap();
    assert!(transaction.abort(busy()));
    assert_eq!(transaction.ended().await.unwrap_err().code, Code::Busy);
    assert_eq!(note(&connection, 1).await, Some(1));
}

#[wasm_bindgen_test]
async fn an_abort_after_the_commit_was_sent_says_that_it_came_too_late() {
    let connection = store_with(&[1]).await;
    let transaction = connection.begin(Mode::Write).unwrap();
    send_one(&transaction).await;
    transaction.commit();
    assert!(!transaction.abort(busy()));
    transaction.ended().await.unwrap();
    assert_eq!(note(&connection, 1).await, Some(100));
}

#[wasm_bindgen_test]
async fn an_insert_over_a_record_is_corrupt_and_writes_nothing() {
    let connection = store_with(&[1, 2]).await;
    let insert = |view: &mut View| {
        view.insert(key(2), Note(200), None);
        write_one(view)
    };
    assert_eq!(
        run(&connection, insert).await.unwrap_err().code,
        Code::Corrupt
    );
    assert_eq!(
        (note(&connection, 1).await, note(&connection, 2).await),
        (Some(1), Some(2))
    );
}

#[wasm_bindgen_test]
async fn a_refused_value_undoes_the_writes_before_it() {
    let connection = store_with(&[1]).await;
    let write = |view: &mut View| {
        let function = JsValue::from(Object::new().constructor());
        view.put_shared(key(2), Rc::new(()), Some(Rc::new(function)));
        write_one(view)
    };
    assert_eq!(
        run(&connection, write).await.unwrap_err().code,
        Code::InvalidArgument
    );
    assert_eq!(note(&connection, 1).await, Some(1));
}

#[wasm_bindgen_test]
async fn only_a_live_writing_transaction_can_be_joined() {
    let connection = store_with(&[]).await;
    let refusal = |raw| {
        Transaction::join(raw)
            .err()
            .map(|error| error.message.clone())
    };
    let reading = connection.begin(Mode::Read).unwrap();
    assert!(refusal(&reading.raw).unwrap().contains("readonly"));
    let writing = connection.begin(Mode::Write).unwrap();
    assert_eq!(refusal(&writing.raw), None);
    writing.ended().await.unwrap();
    assert!(refusal(&writing.raw).unwrap().contains("finished"));
}
