//! What of the runtime no method of the package shows.

use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::platform::store::Source;
use counterfoil::platform::{Alarm, locks, time};
use counterfoil::runtime::commit::{Access, Call, ask};
use counterfoil::runtime::peers::session;
use counterfoil::runtime::{self, Handle, Settings};
use js_sys::Promise;
use wasm_bindgen_futures::future_to_promise;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{Inbox, Note, key, unused_name};

async fn open(name: &str) -> Rc<Handle> {
    let opened = runtime::open(Source::Own(name.into()), Settings::default(), None);
    opened.await.unwrap()
}

#[wasm_bindgen_test]
async fn a_session_holds_its_lock_for_as_long_as_it_lives() {
    let (name, woken) = (unused_name(), Inbox::new());
    let handle = open(&name).await;
    let (id, send) = (handle.session.id(), woken.sender());
    assert!(session::has_lock(id));
    assert_eq!(handle.session.living().await, [id]);
    let lock = format!("counterfoil/counterfoil:{name}/session/{id}");
    let _watch = locks::watch(&lock, Box::new(move || send(())));
    handle.close().await;
    woken.next().await;
    assert!(handle.session.living().await.is_empty());
}

#[wasm_bindgen_test]
async fn a_rule_may_wait_for_the_app_across_timers_and_a_timeout_fails_it_alone() {
    let handle = open(&unused_name()).await;
    let after_a_timer = || {
        future_to_promise(async {
            Alarm::new().wait_until(time::deadline_ms(5)).await;
            Ok(7.into())
        })
    };
    let store_answer = |number, timeout_ms, answer: fn() -> Promise| {
        handle
            .committer
            .run(Call::new("test", Access::Write, move |view| {
                let answer = ask(view, "answer", timeout_ms, move || Ok(answer().into()))?;
                view.put(key(number), Note(answer.unwrap().as_f64().unwrap() as i64));
                Ok(())
            }))
    };
    let never = store_answer(1, 20, || Promise::new(&mut |_, _| {}));
    let slow = store_answer(2, i64::MAX, after_a_timer);
    assert_eq!(never.await.unwrap_err().code, Code::Timeout);
    slow.await.unwrap();
    let read = Call::new("test", Access::Read, |view| {
        Ok([view.get(&key(1))?, view.get(&key(2))?])
    });
    assert_eq!(
        handle.committer.run(read).await.unwrap(),
        [None, Some(Rc::new(Note(7)))]
    );
}
