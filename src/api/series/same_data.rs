//! Whether two values that IndexedDB can hold are alike. Both are structured clones, so neither
//! has a getter or a proxy of the user's.

use std::rc::Rc;

use js_sys::{Array, ArrayBuffer, Map, Object, Reflect, Set, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::api::chain::methods::LINK_TIMEOUT_MS;
use crate::engine::Opaque;
use crate::engine::series::{DataComparer, SameData};
use crate::platform::property;
use crate::platform::task::settled;
use crate::platform::value::from_opaque;
use crate::runtime::commit::ask;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["Object", "prototype", "toString"], js_name = call)]
    fn type_tag(object: &JsValue) -> String;
    #[wasm_bindgen(js_name = String)]
    fn to_text(value: &JsValue) -> JsValue;

    type Blob;
    #[wasm_bindgen(method, catch)]
    fn slice(this: &Blob, start: f64, end: f64) -> Result<Blob, JsValue>;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    fn array_buffer(this: &Blob) -> Result<JsValue, JsValue>;
}

/// Bytes are compared in pieces, so that a large value takes little memory.
const PIECE_BYTES: u32 = 1 << 20;

/// Compares the data of a repeated `ref`. The transaction is kept open while Blobs are read, since a
/// call with `tx` cannot leave its transaction and try again.
pub fn same_data() -> SameData {
    SameData(Rc::new(|view, given, stored| {
        let comparer = Rc::new(Comparer::default());
        let is_same = comparer.is_same(given, stored);
        if !comparer.has_unread_blobs() {
            return Ok(is_same);
        }
        let (given, stored) = (given.clone(), stored.clone());
        let compare = move || {
            let (comparer, given, stored) = (comparer.clone(), given.clone(), stored.clone());
            let verdict = future_to_promise(async move {
                comparer.read_blobs().await;
                Ok(comparer.is_same(&given, &stored).into())
            });
            Ok(verdict.into())
        };
        let verdict = ask(view, "Comparing Blobs", LINK_TIMEOUT_MS, compare)?;
        Ok(verdict == Ok(JsValue::TRUE))
    }))
}

/// Compares values, and remembers whether their Blobs matched. Both maps are keyed by the value that a
/// call or an imported row gave. Each call or row has its own copy, so the keys never clash.
#[derive(Default)]
pub struct Comparer {
    /// For each value, the Blobs that are still to be compared, as a flat array of pairs.
    unread: Map,
    verdicts: Map,
}

impl DataComparer for Comparer {
    fn is_same(&self, own: &Opaque, stored: &Opaque) -> bool {
        let own = from_opaque(Some(own));
        let mut walk = Comparison::default();
        if !walk.is_same(own.clone(), from_opaque(Some(stored))) {
            return false;
        }
        if walk.blobs.length() == 0 {
            return true;
        }
        self.verdicts.get(&own).as_bool().unwrap_or_else(|| {
            self.unread.set(&own, &walk.blobs);
            true
        })
    }

    fn has_unread_blobs(&self) -> bool {
        self.unread.size() > 0
    }
}

impl Comparer {
    /// Compares the Blobs that `is_same` has noted. A Blob that cannot be read differs from every
    /// other.
    pub async fn read_blobs(&self) {
        for own in Array::from(&self.unread.keys()).iter() {
            let blobs: Array = self.unread.get(&own).unchecked_into();
            let mut is_same = true;
            while is_same && blobs.length() > 0 {
                let (one, other) = (blobs.pop().unchecked_into(), blobs.pop().unchecked_into());
                is_same = has_same_content(&one, &other).await.unwrap_or(false);
            }
            self.verdicts.set(&own, &is_same.into());
        }
        self.unread.clear();
    }
}

/// One comparison of two values. It keeps a list and does not recurse, since a value may be nested
/// deeper than the stack.
#[derive(Default)]
struct Comparison {
    pending: Vec<(JsValue, JsValue)>,
    /// For each object, the objects that it has been compared with, so that a cyclic value cannot
    /// loop.
    paired: Map,
    blobs: Array,
}

impl Comparison {
    fn is_same(&mut self, one: JsValue, other: JsValue) -> bool {
        self.pending.push((one, other));
        while let Some((one, other)) = self.pending.pop() {
            let is_same = match one.is_object() && other.is_object() {
                true => !self.is_new_pair(&one, &other) || self.open(&one, &other),
                // `==` makes -0 equal 0, and `Object.is` makes NaN equal NaN.
                false => one == other || Object::is(&one, &other),
            };
            if !is_same {
                return false;
            }
        }
        true
    }

    fn is_new_pair(&self, one: &JsValue, other: &JsValue) -> bool {
        if !self.paired.has(one) {
            self.paired.set(one, &Set::default());
        }
        let partners: Set = self.paired.get(one).unchecked_into();
        let is_new = !partners.has(other);
        partners.add(other);
        is_new
    }

    /// Compares two objects at the top level only, and adds their members to `pending`.
    fn open(&mut self, one: &JsValue, other: &JsValue) -> bool {
        let tag = type_tag(one);
        if tag != type_tag(other) {
            return false;
        }
        if ArrayBuffer::is_view(one) {
            return has_same_bytes(&viewed_bytes(one), &viewed_bytes(other));
        }
        let kind = tag.strip_prefix("[object ").unwrap_or_default();
        match kind.strip_suffix(']').unwrap_or_default() {
            "Object" => self.pair_fields(one, other),
            "Array" => {
                self.pair_fields(one, other);
                self.pair_named(one, other, &["length"]);
            }
            "Date" | "Number" | "String" | "Boolean" | "BigInt" => {
                let inner = |boxed: &JsValue| boxed.unchecked_ref::<Object>().value_of().into();
                self.pending.push((inner(one), inner(other)));
            }
            "RegExp" => return to_text(one) == to_text(other),
            "Error" => self.pair_named(one, other, &["name", "message", "cause"]),
            "ArrayBuffer" => return has_same_bytes(&Uint8Array::new(one), &Uint8Array::new(other)),
            "Map" => return self.pair_entries(one.unchecked_ref(), other.unchecked_ref()),
            "Set" => return self.pair_entries(&as_map(one), &as_map(other)),
            "Blob" | "File" => {
                // `lastModified` is left out, since a File that is made in code gets the time of the
                // call.
                self.pair_named(one, other, &["size", "type", "name"]);
                self.blobs.push(one);
                self.blobs.push(other);
            }
            // The browser's other classes, such as ImageData, list their fields on the prototype.
            _ => {
                self.pair_fields(one, other);
                let prototype = Object::get_prototype_of(one);
                self.pair_listed(one, other, Object::keys(&prototype));
            }
        }
        true
    }

    /// Queues two objects' fields for comparison. Order is ignored, and `undefined` counts as absent.
    fn pair_fields(&mut self, one: &JsValue, other: &JsValue) {
        for object in [one, other] {
            self.pair_listed(one, other, Object::keys(object.unchecked_ref::<Object>()));
        }
    }

    fn pair_listed(&mut self, one: &JsValue, other: &JsValue, names: Array) {
        for name in names.iter() {
            let field = |object| Reflect::get(object, &name).unwrap_or_default();
            let (field, other_field) = (field(one), field(other));
            if field != other_field {
                self.pending.push((field, other_field));
            }
        }
    }

    fn pair_named(&mut self, one: &JsValue, other: &JsValue, names: &[&str]) {
        for name in names {
            self.pending
                .push((property(one, name), property(other, name)));
        }
    }

    /// Queues two maps' entries for comparison. A key that is an object cannot be looked up in the
    /// other map, so such keys are paired in the order of their insertion.
    fn pair_entries(&mut self, one: &Map, other: &Map) -> bool {
        let other_keys = Array::from(&other.keys());
        let mut other_objects = other_keys.iter().filter(JsValue::is_object);
        for key in Array::from(&one.keys()).iter() {
            let other_key = match key.is_object() {
                true => other_objects.next(),
                false => other.has(&key).then(|| key.clone()),
            };
            let Some(other_key) = other_key else {
                return false;
            };
            self.pending.push((one.get(&key), other.get(&other_key)));
            self.pending.push((key, other_key));
        }
        one.size() == other.size()
    }
}

fn as_map(set: &JsValue) -> Map {
    let map = Map::new();
    for member in Array::from(set).iter() {
        map.set(&member, &JsValue::UNDEFINED);
    }
    map
}

fn viewed_bytes(view: &JsValue) -> Uint8Array {
    let view: &Uint8Array = view.unchecked_ref();
    Uint8Array::new_with_byte_offset_and_length(
        &view.buffer(),
        view.byte_offset(),
        view.byte_length(),
    )
}

fn has_same_bytes(one: &Uint8Array, other: &Uint8Array) -> bool {
    let mut starts = (0..one.length()).step_by(PIECE_BYTES as usize);
    one.length() == other.length()
        && starts.all(|start| {
            let end = start.saturating_add(PIECE_BYTES);
            one.subarray(start, end).to_vec() == other.subarray(start, end).to_vec()
        })
}

/// Compares the bytes of two Blobs of one size.
async fn has_same_content(one: &Blob, other: &Blob) -> Result<bool, JsValue> {
    let (mut start, size) = (0.0, property(one, "size").as_f64().unwrap_or_default());
    while start < size {
        let end = start + f64::from(PIECE_BYTES);
        let piece = settled(one.slice(start, end)?.array_buffer()).await?;
        let other_piece = settled(other.slice(start, end)?.array_buffer()).await?;
        if !has_same_bytes(&Uint8Array::new(&piece), &Uint8Array::new(&other_piece)) {
            return Ok(false);
        }
        start = end;
    }
    Ok(true)
}
