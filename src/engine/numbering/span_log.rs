//! What a counter knows of numbers that have no document, and of the ranges that it was granted.
//! The log lies in pages of its own, so the counter stays small however long its history is.

use std::rc::Rc;

use crate::engine::codec::codec;
use crate::engine::limits::SPANS_IN_PAGE;
use crate::engine::{Key, Record, Step, Tx};

/// Both ends are included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub from: i64,
    pub to: i64,
    pub cause: Cause,
    pub reason: Option<String>,
}

codec! { struct Span { from, to, cause, reason } }

/// Spans never overlap, apart from `Granted` ones, which explain no gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Advanced,
    Imported,
    Pruned,
    Expired,
    Elsewhere,
    Granted,
}

codec! {
    enum Cause {
        0 => Advanced,
        1 => Imported,
        2 => Pruned,
        3 => Expired,
        4 => Elsewhere,
        5 => Granted,
    }
}

/// Stored under `["nl", series, ...key, period, page]`. The spans are in no order.
#[derive(Clone, Default)]
struct Page(Vec<Span>);

codec! { struct Page { 0 } }

impl Record for Page {}

pub(super) struct Log<'a> {
    pub stem: Key,
    pub pages: &'a mut u32,
}

impl Span {
    pub fn new(from: i64, to: i64, cause: Cause) -> Self {
        Self {
            from,
            to,
            cause,
            reason: None,
        }
    }

    pub fn overlaps(&self, from: i64, to: i64) -> bool {
        self.from <= to && from <= self.to
    }
}

impl Log<'_> {
    /// Passes over an empty span.
    pub fn append(&mut self, tx: &mut Tx, span: Span) -> Step<()> {
        if span.from > span.to {
            return Ok(());
        }
        let mut page = match self.pages.checked_sub(1) {
            Some(last) => Page::clone(&*self.page(tx, last)?),
            None => Page::default(),
        };
        let continued = page.0.iter_mut().find(|known| {
            known.to == span.from - 1 && known.cause == span.cause && known.reason == span.reason
        });
        // A grant keeps its own ends, so that an exact repeat can be told from an overlap.
        if let Some(known) = continued.filter(|_| span.cause != Cause::Granted) {
            known.to = span.to;
        } else if *self.pages == 0 || page.0.len() >= SPANS_IN_PAGE {
            *self.pages += 1;
            page.0 = vec![span];
        } else {
            page.0.push(span);
        }
        tx.put(self.key(*self.pages - 1), page);
        Ok(())
    }

    /// Every span that touches `from..=to`.
    pub fn within(&self, tx: &mut Tx, from: i64, to: i64) -> Step<Vec<Span>> {
        self.want(tx);
        let mut spans = Vec::new();
        for index in 0..*self.pages {
            let page = self.page(tx, index)?;
            spans.extend(
                page.0
                    .iter()
                    .filter(|span| span.overlaps(from, to))
                    .cloned(),
            );
        }
        Ok(spans)
    }

    /// Takes `from..=to` out of the one gap that holds it all, and gives that gap's cause.
    /// The search begins at the page `hint`, and leaves there the page where it ended.
    pub fn carve(
        &mut self,
        tx: &mut Tx,
        from: i64,
        to: i64,
        hint: &mut u32,
    ) -> Step<Option<Cause>> {
        for index in (*hint..*self.pages).chain(0..*hint) {
            let page = self.page(tx, index).inspect_err(|_| self.want(tx))?;
            let holds =
                |span: &Span| span.cause != Cause::Granted && span.from <= from && to <= span.to;
            let Some(gap) = page.0.iter().find(|span| holds(span)) else {
                continue;
            };
            let mut rest = Page(page.0.iter().filter(|span| !holds(span)).cloned().collect());
            if to < gap.to {
                rest.0.push(Span {
                    from: to + 1,
                    ..gap.clone()
                });
            }
            tx.put(self.key(index), rest);
            self.append(
                tx,
                Span {
                    to: from - 1,
                    ..gap.clone()
                },
            )?;
            *hint = index;
            return Ok(Some(gap.cause));
        }
        Ok(None)
    }

    fn want(&self, tx: &mut Tx) {
        for index in 0..*self.pages {
            tx.want(&self.key(index));
        }
    }

    fn page(&self, tx: &mut Tx, index: u32) -> Step<Rc<Page>> {
        tx.require(&self.key(index))
    }

    fn key(&self, index: u32) -> Key {
        self.stem.clone().number(index.into())
    }
}
