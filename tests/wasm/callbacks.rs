use std::cell::{Cell, RefCell};
use std::rc::Rc;

use counterfoil::platform::Callback;
use js_sys::Function;
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

fn call(function: &Function) -> JsValue {
    function.call1(&JsValue::NULL, &"argument".into()).unwrap()
}

#[wasm_bindgen_test]
fn a_dropped_callback_does_nothing_and_never_runs_a_later_one() {
    let first = Callback::returning(|argument| argument);
    let function = first.function.clone();
    assert_eq!(call(&function), "argument");
    drop(first);
    let second = Callback::returning(|_| "second".into());
    assert!(call(&function).is_undefined());
    assert_eq!(call(&second.function), "second");
}

#[wasm_bindgen_test]
fn a_callback_may_drop_itself_and_another_that_it_owns() {
    let (owner, runs) = (Rc::new(RefCell::new(None)), Rc::new(Cell::new(0)));
    let (own, counted) = (owner.clone(), runs.clone());
    let inner = Callback::new(move |_| counted.update(|runs| runs + 1));
    let outer = Callback::new(move |_| {
        own.take();
        call(&inner.function);
    });
    let function = outer.function.clone();
    owner.replace(Some(outer));
    call(&function);
    call(&function);
    assert_eq!((runs.get(), Rc::strong_count(&runs)), (1, 1));
}
