//! `Sequence`.

use std::rc::Rc;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Read, admit};
use super::numbering_arguments::{self as read, any_integer};
use super::promise::{Replying, call, one_rule};
use super::reply::{self, number, object};
use crate::engine::Part;
use crate::engine::numbering::Sequence;
use crate::engine::numbering::key_value::named;
use crate::runtime::{Access, Call, Db, Drawn, Joined};

#[wasm_bindgen]
#[derive(Clone)]
pub struct RawSequence {
    db: Rc<Db>,
    sequence: Rc<Sequence>,
}

#[wasm_bindgen]
impl RawSequence {
    pub fn next(&self, key: JsValue, options: JsValue) -> Promise {
        let this = self.clone();
        call(&self.db, async move {
            let (key, joined) = this.admit(&key, &options)?;
            let Self { db, sequence } = this;
            let is_cached = joined.is_none() && sequence.options.cache > Some(1);
            Ok(number(
                match is_cached.then(|| db.next_cached(&sequence, &key)).flatten() {
                    Some(Drawn::Now(next)) => next,
                    Some(Drawn::Later(next)) => next.await?,
                    None => {
                        let next = Call::new("sequence.next", Access::Write, move |tx| {
                            sequence.next(tx, &key)
                        });
                        db.run(next, joined.as_ref()).await?
                    }
                },
            ))
        })
    }

    pub fn reserve(&self, key: &JsValue, count: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "sequence.reserve", Access::Write, &|| {
            let count = Argument::new("count", count.clone()).integer(1)?;
            let ((key, joined), sequence) = (self.admit(key, options)?, self.sequence.clone());
            let reserve: Replying = Box::new(move |tx| {
                let block = sequence.draw(tx, &key, count, count)?;
                Ok(object(&[
                    ("from", number(block.from)),
                    ("to", number(block.to())),
                ]))
            });
            Ok((joined, reserve))
        })
    }

    pub fn last(&self, key: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "sequence.last", Access::Read, &|| {
            let ((key, joined), sequence) = (self.admit(key, options)?, self.sequence.clone());
            let last: Replying =
                Box::new(move |tx| Ok(sequence.last(tx, &key)?.map_or(JsValue::NULL, number)));
            Ok((joined, last))
        })
    }

    pub fn advance(&self, key: &JsValue, last: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "sequence.advance", Access::Write, &|| {
            let last = any_integer(&Argument::new("last", last.clone()))?;
            let ((key, joined), sequence) = (self.admit(key, options)?, self.sequence.clone());
            self.db.advance_cache(&sequence, &key, last);
            let advance: Replying = Box::new(move |tx| {
                sequence
                    .advance(tx, &key, last)
                    .map(|()| JsValue::UNDEFINED)
            });
            Ok((joined, advance))
        })
    }

    pub fn counters(&self) -> Promise {
        let Self { db, sequence } = self.clone();
        call(&self.db, async move {
            db.check_open()?;
            let list = Array::new();
            for line in &db
                .fold("sequence.counters", sequence.counters())
                .await?
                .borrow()
                .found
            {
                let key = reply::key(&named(&sequence.options.by, &line.parts));
                list.push(&object(&[
                    ("key", key),
                    ("last", line.last.map_or(JsValue::NULL, number)),
                ]));
            }
            Ok(list.into())
        })
    }
}

impl RawSequence {
    pub fn new(db: Rc<Db>, name: String, options: &Argument) -> Read<Self> {
        let sequence = Rc::new(Sequence::new(name, read::sequence_options(options)?)?);
        Ok(Self { db, sequence })
    }

    fn admit(&self, key: &JsValue, options: &JsValue) -> Read<(Vec<Part>, Option<Rc<Joined>>)> {
        let key = read::key(
            &self.sequence.options.by,
            &Argument::new("key", key.clone()),
        )?;
        Ok((key, admit(&self.db, options.clone())?))
    }
}
