//! Clocks and timers.

use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::engine::limits::TIMER_MS;
use crate::platform::{Callback, Held, Holding};

#[wasm_bindgen]
extern "C" {
    // The timer's id is a `JsValue`, because Node returns an object and not a number.
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, delay_ms: i32) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(handle: &JsValue);
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;
}

/// The device's clock, which may jump.
pub fn now_ms() -> i64 {
    js_sys::Date::now() as i64
}

/// A clock that never jumps, which measures waits.
pub fn steady_ms() -> i64 {
    performance_now() as i64
}

/// The time on the steady clock that is `wait_ms` from now. `i64::MAX` means never.
pub fn deadline_ms(wait_ms: i64) -> i64 {
    steady_ms().saturating_add(wait_ms)
}

/// A timer that is cancelled when dropped. A delay is capped at a minute, so the timer may fire early,
/// and the caller must check the time.
pub struct Timer {
    handle: JsValue,
    _callback: Callback,
    _held: Held,
}

impl Timer {
    pub fn new(delay_ms: i64, callback: Box<dyn Fn()>) -> Self {
        let callback = Callback::new(move |_| callback());
        let delay_ms = delay_ms.clamp(0, TIMER_MS) as i32;
        let handle = set_timeout(&callback.function, delay_ms);
        Self {
            _held: Held::new(Holding::Timer, &handle),
            handle,
            _callback: callback,
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timeout(&self.handle);
    }
}
