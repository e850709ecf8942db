//! A numbered document as replies and enqueued jobs carry it. Its `data` travels beside it.

use super::Part;
use super::codec::codec;

#[derive(Clone, Debug, PartialEq, Eq)]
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

codec! {
    struct Document {
        series, key, period, number, text, date, issued_at_ms, reference, voided,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Voided {
    pub reason: String,
    pub at_ms: i64,
}

codec! { struct Voided { reason, at_ms } }
