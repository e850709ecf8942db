//! A counter's span log, which records why some numbers have no document, and which ranges were
//! granted. The log is stored in separate records, its segments, so the counter's record stays small.

use std::rc::Rc;

use crate::engine::limits::SPANS_IN_SEGMENT;
use crate::engine::store::codec::codec;
use crate::engine::{Key, Record, Ruling, View};

/// A run of numbers, with both ends included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub from: i64,
    pub to: i64,
    pub cause: Cause,
    pub reason: Option<String>,
}

codec! { struct Span { from, to, cause, reason } }

/// Why a span is in the log. Spans that explain a gap never overlap. `Granted` and `Misdated` spans
/// explain no gap, and may overlap others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Advanced,
    Imported,
    Pruned,
    Expired,
    Elsewhere,
    Granted,
    Misdated,
}

codec! {
    enum Cause {
        0 => Advanced,
        1 => Imported,
        2 => Pruned,
        3 => Expired,
        4 => Elsewhere,
        5 => Granted,
        6 => Misdated,
    }
}

/// Stored under `["nl", series, ...key, period, segment]`. The spans are in no order.
#[derive(Clone, Default)]
struct Segment(Vec<Span>);

codec! { struct Segment { 0 } }

impl Record for Segment {}

pub(crate) struct Log<'a> {
    pub stem: Key,
    pub segments: &'a mut u32,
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
    /// Adds a span to the log, unless the span is empty.
    pub fn append(&mut self, view: &mut View, span: Span) -> Ruling<()> {
        if span.from > span.to {
            return Ok(());
        }
        let mut segment = match self.segments.checked_sub(1) {
            Some(last) => Segment::clone(&*self.segment(view, last)?),
            None => Segment::default(),
        };
        let continued = segment.0.iter_mut().find(|known| {
            known.to == span.from - 1 && known.cause == span.cause && known.reason == span.reason
        });
        // Grants are never merged, so that an exact repeat of a grant can be told from an overlap.
        if let Some(known) = continued.filter(|_| span.cause != Cause::Granted) {
            known.to = span.to;
        } else if *self.segments == 0 || segment.0.len() >= SPANS_IN_SEGMENT {
            *self.segments += 1;
            segment.0 = vec![span];
        } else {
            segment.0.push(span);
        }
        view.put(self.key(*self.segments - 1), segment);
        Ok(())
    }

    /// Every span that touches `from..=to`.
    pub fn within(&self, view: &mut View, from: i64, to: i64) -> Ruling<Vec<Span>> {
        self.want(view);
        let mut spans = Vec::new();
        for index in 0..*self.segments {
            let segment = self.segment(view, index)?;
            spans.extend(
                segment
                    .0
                    .iter()
                    .filter(|span| span.overlaps(from, to))
                    .cloned(),
            );
        }
        Ok(spans)
    }

    /// Removes `from..=to` from the gap that contains all of it, and gives that gap's cause. The
    /// search starts at the segment `hint`, and sets `hint` to the segment in which it found the gap.
    pub fn carve(
        &mut self,
        view: &mut View,
        from: i64,
        to: i64,
        hint: &mut u32,
    ) -> Ruling<Option<Cause>> {
        for index in (*hint..*self.segments).chain(0..*hint) {
            let segment = self.segment(view, index).inspect_err(|_| self.want(view))?;
            let holds = |span: &Span| {
                !matches!(span.cause, Cause::Granted | Cause::Misdated)
                    && span.from <= from
                    && to <= span.to
            };
            let Some(gap) = segment.0.iter().find(|span| holds(span)) else {
                continue;
            };
            let mut rest = Segment(
                segment
                    .0
                    .iter()
                    .filter(|span| !holds(span))
                    .cloned()
                    .collect(),
            );
            if to < gap.to {
                rest.0.push(Span {
                    from: to + 1,
                    ..gap.clone()
                });
            }
            view.put(self.key(index), rest);
            self.append(
                view,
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

    fn want(&self, view: &mut View) {
        for index in 0..*self.segments {
            view.want(&self.key(index));
        }
    }

    fn segment(&self, view: &mut View, index: u32) -> Ruling<Rc<Segment>> {
        view.require(&self.key(index))
    }

    fn key(&self, index: u32) -> Key {
        self.stem.clone().number(index.into())
    }
}
