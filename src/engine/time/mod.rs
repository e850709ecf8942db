//! Calendar days, dates and periods.

pub mod calendar;
pub mod date;
pub mod period;

pub use date::Date;
pub use period::Period;
