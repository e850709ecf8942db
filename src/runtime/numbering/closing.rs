//! `issueClosing`, from its first commit through its reads to its last.
//!
//! A sealed day must be fully counted, so a closing that seals counts the last sales in its own commit.
//! It first tries again outside the commit, and then allows more inside each time, so that steady sales
//! cannot starve it.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Supplier, Supplies};
use crate::engine::series::closing::{Amounts, Closing, Count, Entry, Step};
use crate::engine::series::{Found, Issued};
use crate::engine::{Code, Error, Ruling, View};
use crate::runtime::commit::{self, Access, Call, Committer, Operation};

const NAME: &str = "series.issueClosing";

/// The app's `amounts`.
pub type Measure = Rc<dyn Fn(&Found) -> Result<Amounts, Error>>;

/// Begins a closing, or finishes one that has a count.
pub struct WriteClosing {
    pub closing: Rc<Closing>,
    pub count: Option<Rc<Count>>,
    measure: Measure,
    /// What `measure` gave when the rule last asked.
    late_amounts: Rc<RefCell<Result<Vec<Amounts>, Error>>>,
}

impl Operation for WriteClosing {
    type Reply = Step;

    fn decide(&self, view: &mut View) -> Ruling<Step> {
        let ask = |view: &mut View, entries: &[Entry]| {
            let (measure, entries) = (self.measure.clone(), entries.to_vec());
            let answers = self.late_amounts.clone();
            // The answer is there at once, so it has no use for a time limit or a value.
            _ = commit::ask(view, "amounts", 1, move || {
                _ = answers.replace(entries.iter().map(|entry| measure(&entry.found)).collect());
                Ok("".into())
            })?;
            Ok(self.late_amounts.borrow().clone()?)
        };
        match &self.count {
            Some(count) => self.closing.finish(view, count, &ask),
            None => self.closing.begin(view),
        }
    }
}

/// `ranges` is the range source of the closing's own series, if that has one.
pub async fn issue_closing(
    committer: &Committer,
    closing: Rc<Closing>,
    measure: Measure,
    ranges: Option<(&Rc<Supplies>, &Rc<Supplier>)>,
) -> Result<Issued, Error> {
    let mut count = None;
    loop {
        let write = WriteClosing {
            closing: closing.clone(),
            count: count.clone(),
            measure: measure.clone(),
            late_amounts: Rc::new(RefCell::new(Ok(Vec::new()))),
        };
        let step = committer.run(Call::of(NAME, Access::Write, write).alone());
        match (step.await, ranges) {
            (Ok(Step::Counting(begun)), _) => count = Some(read(committer, begun, &measure).await?),
            (Ok(Step::Overtaken), _) => count = None,
            (Ok(Step::Issued(issued)), _) => {
                if let Some(((supplies, source), balance)) = ranges.zip(issued.balance.as_ref()) {
                    supplies.keep_up(source, balance);
                }
                return Ok(*issued);
            }
            (Err(error), Some((supplies, source))) if error.code == Code::Exhausted => {
                supplies
                    .await_numbers(source, &closing.issue, error)
                    .await?;
            }
            (Err(error), _) => return Err(error),
        }
    }
}

async fn read(committer: &Committer, count: Count, measure: &Measure) -> Result<Rc<Count>, Error> {
    let count = Rc::new(RefCell::new(count));
    while !count.borrow().is_read() {
        let reading = count.clone();
        let call = Call::new(NAME, Access::Scan, move |view| reading.borrow().read(view));
        let portion = committer.run(call).await?;
        let entries = count.borrow_mut().absorb(portion);
        for entry in entries {
            let amounts = measure(&entry.found)?;
            count.borrow_mut().add(&entry, &amounts)?;
        }
    }
    Ok(Rc::new(count.borrow().clone()))
}
