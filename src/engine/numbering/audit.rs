//! The audit reads every stored document, and asks the counter to explain each number it lacks.

use std::rc::Rc;

use super::control::Line;
use super::counter::Ledger;
use super::fold::{Fold, Mode};
use super::series::{Place, Series};
use super::span_log::{Cause, Span};
use super::stored::{Counterfoil, number_of};
use crate::engine::limits::AUDIT_CHUNK_ITEMS;
use crate::engine::record::damaged;
use crate::engine::{Step, Tx};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Audit {
    pub place: Place,
    pub last: i64,
    pub issued: i64,
    pub voided: i64,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub from: i64,
    pub to: i64,
    pub cause: &'static str,
    pub reason: Option<String>,
}

pub struct Auditor {
    series: Rc<Series>,
    /// The counters still to audit, the next one last.
    lines: Vec<Line>,
    /// The numbers still to check in the current counter. Those issued since it began are left out.
    unchecked: Option<(i64, i64)>,
    pub found: Vec<Audit>,
}

impl Auditor {
    /// `lines` come from [`Series::counters`].
    pub fn new(series: Rc<Series>, mut lines: Vec<Line>) -> Self {
        lines.reverse();
        Self {
            series,
            lines,
            unchecked: None,
            found: Vec::new(),
        }
    }
}

impl Fold for Auditor {
    /// The audit of a run of numbers, and the numbers after it.
    type Chunk = (Audit, (i64, i64));

    fn next(&self) -> Option<Mode> {
        self.lines.last().map(|_| Mode::Scan)
    }

    fn step(&self, tx: &mut Tx) -> Step<Self::Chunk> {
        let series = &*self.series;
        let place = self
            .lines
            .last()
            .map_or_else(|| Place::from_parts(Vec::new()), Line::place);
        let mut ledger = series.open(tx, &place)?;
        // Ranges that have expired since the last write count, though nothing has logged them yet.
        let mut unlogged = Vec::new();
        ledger
            .counter
            .drop_expired(series.clock(tx)?, &mut unlogged);
        let counter = &ledger.counter;
        let (mut next, through) = self.unchecked.unwrap_or((counter.first, counter.through));
        let last = counter.last.unwrap_or(counter.first - 1);
        let mut audit = Audit {
            place: place.clone(),
            last,
            issued: 0,
            voided: 0,
            gaps: Vec::new(),
        };

        let rows = series.documents(tx, &place, next, AUDIT_CHUNK_ITEMS)?;
        let voids = series.voids(tx, &rows, false)?;
        let mut holes = Vec::new();
        let mut is_last_chunk = rows.len() < AUDIT_CHUNK_ITEMS;
        for row in rows.iter() {
            let number = number_of(&row.key)?;
            if number > counter.through {
                return Err(damaged(&row.key).into());
            }
            if number > through {
                is_last_chunk = true;
                break;
            }
            row.read::<Counterfoil>()?;
            audit.issued += 1;
            audit.voided += i64::from(series.void_of(&voids, row)?.is_some());
            holes.extend((next < number).then_some((next, number - 1)));
            next = number + 1;
        }
        if is_last_chunk && next <= through {
            holes.push((next, through));
            next = through + 1;
        }
        explain(tx, &mut ledger, unlogged, &holes, &mut audit)?;
        Ok((audit, (next, through)))
    }

    fn absorb(&mut self, (chunk, (next, through)): Self::Chunk) {
        match self.found.last_mut().filter(|_| self.unchecked.is_some()) {
            Some(audit) => {
                audit.issued += chunk.issued;
                audit.voided += chunk.voided;
                chunk.gaps.into_iter().for_each(|gap| audit.add(gap));
            }
            // A counter that only holds unused ranges has nothing to account for.
            None if chunk.issued == 0 && chunk.gaps.is_empty() => {}
            None => self.found.push(chunk),
        }
        self.unchecked = (next <= through).then_some((next, through));
        if self.unchecked.is_none() {
            self.lines.pop();
        }
    }
}

/// Reads the log in the transaction that found the holes, so another tab's `prune` or `import`
/// cannot make a number look missing.
fn explain(
    tx: &mut Tx,
    ledger: &mut Ledger,
    mut known: Vec<Span>,
    holes: &[(i64, i64)],
    audit: &mut Audit,
) -> Step<()> {
    let (Some(&(lowest, _)), Some(&(_, highest))) = (holes.first(), holes.last()) else {
        return Ok(());
    };
    known.append(&mut ledger.log().within(tx, lowest, highest)?);
    for range in &ledger.counter.grants.held {
        known.push(Span::new(range.from, range.to, Cause::Elsewhere));
    }
    let mut spans: Vec<Gap> = Vec::new();
    for Span {
        from,
        to,
        cause,
        reason,
    } in known
    {
        let cause = match cause {
            Cause::Advanced => "advanced",
            Cause::Imported => "imported",
            Cause::Pruned => "pruned",
            Cause::Expired => "expired",
            Cause::Elsewhere => "elsewhere",
            Cause::Granted => continue,
        };
        let lower = spans.partition_point(|span| span.from < from);
        spans.insert(
            lower,
            Gap {
                from,
                to,
                cause,
                reason,
            },
        );
    }
    let missing = |from, to| Gap {
        from,
        to,
        cause: "missing",
        reason: None,
    };
    for &(mut from, to) in holes {
        for span in &spans {
            if span.from <= to && from <= span.to && from <= to {
                audit.add(missing(from, span.from - 1));
                audit.add(Gap {
                    from: from.max(span.from),
                    to: to.min(span.to),
                    ..span.clone()
                });
                from = to.min(span.to) + 1;
            }
        }
        audit.add(missing(from, to));
    }
    Ok(())
}

impl Audit {
    fn add(&mut self, gap: Gap) {
        match self.gaps.last_mut() {
            _ if gap.from > gap.to => {}
            Some(last)
                if last.to == gap.from - 1
                    && last.cause == gap.cause
                    && last.reason == gap.reason =>
            {
                last.to = gap.to;
            }
            _ => self.gaps.push(gap),
        }
    }
}
