//! Drives a whole `import` call on a store in memory.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::Reply;
use counterfoil::engine::{Error, Opaque};

use super::support::*;

/// Compares numbers, and has no Blobs.
pub struct Numbers;

impl DataComparer for Numbers {
    fn is_same(&self, own: &Opaque, stored: &Opaque) -> bool {
        own.downcast_ref::<i32>() == stored.downcast_ref::<i32>()
    }

    fn has_unread_blobs(&self) -> bool {
        false
    }
}

/// A customer, and the amounts of the line items.
pub type Invoice = (&'static str, RefCell<Vec<i32>>);

impl LineItems for Numbers {
    fn compare(&self, first: &Opaque, later: &Opaque) -> Likeness {
        match first
            .downcast_ref::<Invoice>()
            .zip(later.downcast_ref::<Invoice>())
        {
            None if self.is_same(first, later) => Likeness::Same,
            Some((first, later)) if first.0 == later.0 => {
                match first.1.borrow().starts_with(&later.1.borrow()) {
                    true => Likeness::SameLines,
                    false => Likeness::OtherLines,
                }
            }
            _ => Likeness::Different,
        }
    }

    fn append(&self, first: &Opaque, later: &Opaque) {
        let [first, later] = [first, later].map(|data| &data.downcast_ref::<Invoice>().unwrap().1);
        first.borrow_mut().extend(later.borrow().iter());
    }
}

pub const DRY_RUN: ImportOptions = ImportOptions {
    date_order: None,
    is_dry_run: true,
};

pub fn undated(row: Row) -> SheetRow {
    SheetRow::Filled(Box::new(row), None)
}

pub fn dated(text: &str, date: Cell) -> SheetRow {
    SheetRow::Filled(Box::new(row(text)), Some(date))
}

pub fn sheet(rows: impl IntoIterator<Item = SheetRow>, options: ImportOptions) -> Sheet {
    let mut sheet = Sheet::new(options);
    for row in rows {
        sheet.push(Ok(row)).unwrap();
    }
    sheet
}

impl Books {
    /// `on_task` is called whenever the browser's task would end, and told if Blobs are to be read.
    pub fn drive(
        &mut self,
        sheet: Sheet,
        comparer: Rc<dyn DataComparer>,
        mut on_task: impl FnMut(bool),
    ) -> Result<Imported, Error> {
        let mut importer = Importer::new(self.series.clone(), sheet, comparer, Rc::new(Numbers));
        let (locale, mut reply) = (self.store.locale.clone(), Ok(Box::new(()) as Reply));
        loop {
            let task = importer.resume(reply, self.store.now_ms, &*locale);
            on_task(matches!(task, ImportTask::CompareBlobs));
            reply = match task {
                ImportTask::Read(rule) => {
                    let (mut results, plan) = self.store.decide(&[rule])?;
                    assert!(plan.writes.is_empty() && plan.notices.is_empty());
                    on_task(false);
                    results.remove(0)
                }
                ImportTask::Write(chunks) => {
                    let before = self.store.records.clone();
                    let replies = chunks.into_iter().map(|chunk| {
                        let reply = self.store.run_cohort(&[chunk])?.remove(0);
                        on_task(false);
                        reply
                    });
                    let replies: Result<Vec<Reply>, Error> = replies.collect();
                    if replies.is_err() {
                        self.store.records = before;
                    }
                    replies.map(|replies| Box::new(replies) as Reply)
                }
                ImportTask::CompareBlobs => Ok(Box::new(())),
                ImportTask::Done(outcome) => {
                    drop(importer);
                    on_task(false);
                    return outcome;
                }
            };
        }
    }

    pub fn import_sheet(
        &mut self,
        rows: impl IntoIterator<Item = SheetRow>,
        date_order: Option<DateOrder>,
    ) -> Result<i64, Error> {
        let options = ImportOptions {
            date_order,
            is_dry_run: false,
        };
        Ok(self
            .drive(sheet(rows, options), Rc::new(Numbers), drop)?
            .count)
    }

    pub fn dry_run(&mut self, rows: impl IntoIterator<Item = SheetRow>) -> (i64, Findings) {
        let imported = self.drive(sheet(rows, DRY_RUN), Rc::new(Numbers), drop);
        let Imported { count, findings } = imported.unwrap();
        (count, findings.unwrap())
    }
}
