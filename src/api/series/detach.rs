//! Copying the Blobs of a stored value into memory, so that the value can be written over its own record.

use std::rc::Rc;

use wasm_bindgen::JsValue;

use crate::api::chain::methods::LINK_TIMEOUT_MS;
use crate::engine::Code;
use crate::engine::series::Detach;
use crate::platform::error::caused;
use crate::platform::value::{from_opaque, holds_blob, with_fresh_blobs};
use crate::runtime::commit::ask;

pub fn detach() -> Detach {
    Detach(Some(Rc::new(|view, stored| {
        let value = from_opaque(Some(stored));
        if holds_blob(&value) != Ok(true) {
            return Ok(stored.clone());
        }
        let copy = move || with_fresh_blobs(&value);
        let copy: JsValue = ask(view, "Copying Blobs", LINK_TIMEOUT_MS, copy)?
            .map_err(|thrown| caused(Code::Storage, "A stored Blob could not be read.", thrown))?;
        Ok(Rc::new(copy))
    })))
}
