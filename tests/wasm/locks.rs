use std::rc::Rc;

use counterfoil::platform::locks::{Watch, acquire, held_names, is_free, watch};
use counterfoil::platform::task;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{Inbox, unused_name};

fn watch_as(name: &str, label: &'static str, inbox: &Rc<Inbox<&'static str>>) -> Watch {
    let send = inbox.sender();
    watch(name, Box::new(move || send(label))).unwrap()
}

#[wasm_bindgen_test]
async fn a_second_owner_waits_until_the_first_lets_go() {
    let (name, owners) = (unused_name(), Inbox::new());
    let first = acquire(&name).await.unwrap();
    let (wanted, send) = (name.clone(), owners.sender());
    task::spawn(async move { send(acquire(&wanted).await) });
    assert!(!is_free(&name).await);
    assert!(held_names().await.contains(&name));
    assert!(owners.is_empty());
    drop(first);
    assert!(owners.next().await.is_some());
}

#[wasm_bindgen_test]
async fn probes_at_the_same_time_all_find_a_free_lock_free() {
    let (name, answers) = (unused_name(), Inbox::new());
    for _ in 0..5 {
        let (name, send) = (name.clone(), answers.sender());
        task::spawn(async move { send(is_free(&name).await) });
    }
    for _ in 0..5 {
        assert!(answers.next().await);
    }
}

#[wasm_bindgen_test]
async fn a_freed_lock_wakes_every_watcher_that_still_watches() {
    let (name, woken) = (unused_name(), Inbox::new());
    let held = acquire(&name).await;
    drop(watch_as(&name, "dropped", &woken));
    let _watches = ["first", "second"].map(|label| watch_as(&name, label, &woken));
    assert!(!is_free(&name).await);
    assert!(woken.is_empty());
    drop(held);
    assert_eq!(
        [woken.next().await, woken.next().await],
        ["first", "second"]
    );
    assert!(is_free(&name).await);
    assert!(woken.is_empty());
}
