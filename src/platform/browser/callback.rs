//! A JavaScript function that runs Rust code until its `Callback` is dropped, and then does nothing.
//!
//! All callbacks share one wasm-bindgen `Closure`. A separate `Closure` for each would throw if called
//! after being dropped, and would cost the garbage collector far more.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Dispatcher;
    #[wasm_bindgen(method)]
    fn bind(this: &Dispatcher, receiver: &JsValue, place: usize, turn: f64) -> Function;
}

type Body = Rc<dyn Fn(JsValue) -> JsValue>;

pub struct Callback {
    place: usize,
    pub function: Function,
}

#[derive(Default)]
struct Place {
    /// How many callbacks have used this place before. Each function carries its own turn, so a dropped
    /// callback cannot run the body of a later one.
    turn: f64,
    body: Option<Body>,
}

thread_local! {
    static PLACES: RefCell<Vec<Place>> = const { RefCell::new(Vec::new()) };
    static FREE_PLACES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    static DISPATCHER: Dispatcher = Closure::<dyn Fn(usize, f64, JsValue) -> JsValue>::new(dispatch)
        .into_js_value()
        .unchecked_into();
}

impl Callback {
    pub fn new(body: impl Fn(JsValue) + 'static) -> Self {
        Self::returning(move |argument| {
            body(argument);
            JsValue::UNDEFINED
        })
    }

    pub fn returning(body: impl Fn(JsValue) -> JsValue + 'static) -> Self {
        let (place, turn) = PLACES.with_borrow_mut(|places| {
            let place = FREE_PLACES.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
                places.push(Place::default());
                places.len() - 1
            });
            places[place].body = Some(Rc::new(body));
            (place, places[place].turn)
        });
        let function = DISPATCHER.with(|dispatcher| dispatcher.bind(&JsValue::NULL, place, turn));
        Self { place, function }
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        // The body is dropped after the borrow ends, since it may own other callbacks that borrow
        // `PLACES` too.
        let _body = PLACES.with_borrow_mut(|places| {
            places[self.place].turn += 1.0;
            places[self.place].body.take()
        });
        FREE_PLACES.with_borrow_mut(|free| free.push(self.place));
    }
}

fn dispatch(place: usize, turn: f64, argument: JsValue) -> JsValue {
    let body = PLACES.with_borrow(|places| {
        let own = places.get(place).filter(|own| own.turn == turn)?;
        own.body.clone()
    });
    body.map_or(JsValue::UNDEFINED, |body| body(argument))
}
