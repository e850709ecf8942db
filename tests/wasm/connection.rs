use counterfoil::engine::Code;
use counterfoil::platform::store::{Loss, Mode};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{Inbox, connect, note, store_with, unused_name};

#[wasm_bindgen_test]
async fn a_closed_connection_fails_once_and_is_made_again() {
    let connection = store_with(&[1]).await;
    connection.connect().await.unwrap().close();
    assert_eq!(
        connection.begin(Mode::Read).err().unwrap().code,
        Code::Storage
    );
    connection.connect().await.unwrap();
    assert_eq!(note(&connection, 1).await, Some(1));
}

#[wasm_bindgen_test]
async fn a_deleted_database_is_reported_and_not_created_by_reconnecting() {
    let (name, losses) = (unused_name(), Inbox::new());
    let connection = connect(&name).await;
    connection.on_loss(losses.sender());
    connect(&name).await.delete().await.unwrap();
    assert!(losses.next().await == Loss::Deleted);
    for _ in 0..2 {
        assert_eq!(
            connection.connect().await.unwrap_err().code,
            Code::StoreLost
        );
    }
}
