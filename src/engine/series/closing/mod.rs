//! Closings: Z reports that count each issue, void and amendment of some series exactly once.
//!
//! A closing marks a point on each series' [trail](super::trail). It then counts the difference
//! between the documents at that point and at the previous closing's point. It reads in portions and
//! holds no lock. Its commit stores the new point as covered. If another closing has committed in the
//! meantime, the count starts again.

mod count;
mod coverage;
mod issuing;
mod keys;
mod reading;
mod report;

pub use count::{Count, Entry};
pub use issuing::{Closing, LateAmounts, Step};
pub use reading::Portion;
pub use report::{Amounts, Report, Section, Totals};
