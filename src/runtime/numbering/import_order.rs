//! Makes a handle's calls on a series wait for its earlier imports into that series.
//!
//! An import checks its rows over several tasks before it writes. Without this wait, a later `issue`
//! could overtake the import, and take a number that one of the rows has.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::engine::series::Series;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error};
use crate::platform::Alarm;
use crate::runtime::commit::Joined;
use crate::runtime::life::mailbox::Mailbox;

#[derive(Default)]
pub struct ImportOrder(RefCell<Vec<Weak<ImportUnderWay>>>);

/// An import that is running. Later calls on its series wait until this value is dropped.
pub struct ImportUnderWay {
    series: String,
    waiters: RefCell<Vec<Rc<Mailbox<()>>>>,
}

impl ImportOrder {
    pub fn begin(&self, series: &str) -> Rc<ImportUnderWay> {
        let import = Rc::new(ImportUnderWay {
            series: series.into(),
            waiters: RefCell::default(),
        });
        let mut imports = self.0.borrow_mut();
        imports.retain(|earlier| earlier.strong_count() > 0);
        imports.push(Rc::downgrade(&import));
        import
    }

    /// Waits for the imports into `series` that are now under way. A call with `tx` is refused instead,
    /// because the import is itself waiting for that transaction to end.
    pub async fn wait(&self, series: &Series, joined: Option<&Rc<Joined>>) -> Result<(), Error> {
        let mut endings = Vec::new();
        for import in self.0.borrow().iter().filter_map(Weak::upgrade) {
            if import.series != series.name {
                continue;
            }
            if joined.is_some() {
                let message = format!(
                    "An import into the series {} is under way, which a call with tx cannot wait \
                     for. Nothing was written. Await the import, and try again.",
                    quote(&series.name)
                );
                return Err(Error::new(Code::Busy, message));
            }
            let ending = Mailbox::new(Alarm::new());
            import.waiters.borrow_mut().push(ending.clone());
            endings.push(ending);
        }
        for ending in endings {
            ending.receive().await;
        }
        Ok(())
    }
}

impl Drop for ImportUnderWay {
    fn drop(&mut self) {
        for waiter in self.waiters.take() {
            waiter.put(());
        }
    }
}
