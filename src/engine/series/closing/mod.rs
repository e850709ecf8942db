//! Closings: Z reports that count each issue, void and amendment of some series exactly once.
//!
//! A closing marks a point on each series' [trail](super::trail), and counts the difference between
//! how the documents stood there and at the last closing's point. It reads in portions and holds no
//! lock. Its commit moves the coverage on, unless another closing has, and then it begins again.

mod count;
mod coverage;
mod issuing;
mod reading;
mod report;

pub use count::{Count, Entry};
pub use issuing::{Closing, LateAmounts, Step};
pub use reading::Portion;
pub use report::{Amounts, Report, Section, Totals};
