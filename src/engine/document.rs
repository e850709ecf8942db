//! A numbered document as replies and enqueued jobs carry it. Its `data` travels beside it.

use serde::{Deserialize, Serialize};

use super::Part;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub series: String,
    /// Each field's name and value, in the order of `by`.
    pub key: Vec<(String, Part)>,
    pub period: Option<String>,
    pub number: i64,
    pub text: String,
    /// The calendar day in the series' time zone, as YYYY-MM-DD.
    pub date: String,
    pub issued_at_ms: i64,
    pub reference: Option<String>,
    pub voided: Option<Voided>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Voided {
    pub reason: String,
    pub at_ms: i64,
}
