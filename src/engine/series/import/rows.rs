//! Reads the number, key and day of each row, and puts the rows in order. This needs no
//! transaction, so the caller can spread it over many tasks.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::dates::is_years_ahead;
use super::key_spelling::Votes;
use super::twins::Twin;
use crate::engine::counters::key_value::{GivenKey, check_number, clean};
use crate::engine::limits::{TEXT_LENGTH, check_length};
use crate::engine::series::changes::era::Era;
use crate::engine::series::changes::timeline::Timeline;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::format::parse::Parsed;
use crate::engine::series::records::{clean_reason, compact};
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{fold, normalize, quote, without_spaces};
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::{Error, Key, Opaque, Part};

#[derive(Clone, Default)]
pub struct Row {
    pub text: String,
    pub date: Option<Date>,
    /// The `ref`, as [`Series::reference`] has cleaned it.
    pub reference: Option<String>,
    pub data: Option<Opaque>,
    pub personal: Option<Opaque>,
    /// The reason for the void, if the document is void.
    pub voided: Option<String>,
    pub key: Option<Vec<Part>>,
    /// The period's label, as it was typed.
    pub period: Option<String>,
    pub number: Option<i64>,
    /// This field and the next two are set only for a document that `list` gave.
    pub issued_at_ms: Option<i64>,
    pub voided_at_ms: Option<i64>,
    pub is_misdated: bool,
}

/// Whether two of the user's values are alike, which tells a repeated row from a colliding one.
type SameData = Box<dyn Fn(&Opaque, &Opaque) -> bool>;

pub struct Import {
    pub(super) series: Rc<Series>,
    pub(super) zone: Rc<str>,
    /// The eras by which the rows are read. They must still hold when the rows are written.
    pub(super) timeline: Rc<Timeline>,
    pub(super) same_data: SameData,
    pub(super) today: Day,
    pub(super) rows: Vec<ReadRow>,
    /// Each row's index in `rows`, by counter and number.
    pub(super) order: BTreeMap<Key, usize>,
    /// The index in `rows` of the document that the latest row belonged to.
    latest: usize,
    /// For each signature (a key as the format prints it, folded), the index in `rows` of the row that
    /// shows the key most reliably. This is a row that gives the key, or else the first whose text
    /// splits into a key in only one way.
    surest: BTreeMap<Key, usize>,
    pub(super) votes: Votes,
}

pub(super) struct ReadRow {
    /// Counted from 1, blank rows included.
    pub position: usize,
    pub given: Row,
    /// The key may not have its final letter case yet.
    pub place: Place,
    pub signature: String,
    pub number: i64,
    pub day: Day,
    /// The extras that the text prints. This is empty unless `is_current`.
    pub extras: GivenKey,
    /// Whether the format of the row's day prints this text, apart from letter case and spaces.
    pub is_current: bool,
    pub is_key_given: bool,
    /// Whether the text could be split into other key values than those of `place`.
    pub is_key_unsure: bool,
}

impl Import {
    /// `zone` comes from [`Series::zone`].
    pub fn new(
        series: Rc<Series>,
        zone: Rc<str>,
        now_ms: i64,
        same_data: impl Fn(&Opaque, &Opaque) -> bool + 'static,
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        Ok(Self {
            today: series.day_of(Date::Instant(now_ms), &zone, locale)?,
            timeline: series.timeline(),
            series,
            zone,
            same_data: Box::new(same_data),
            rows: Vec::new(),
            order: BTreeMap::new(),
            latest: 0,
            surest: BTreeMap::new(),
            votes: Votes::new(),
        })
    }

    /// Reads and adds one row. A refused row is left out, and later rows may still be pushed.
    /// If an earlier row has the same number, this row is given back as a `Twin`, to be
    /// joined to the earlier one.
    pub fn push(
        &mut self,
        position: usize,
        row: Row,
        locale: &dyn Locale,
    ) -> Result<Option<Twin>, Error> {
        let row = self.read(position, row, locale)?;
        let order = Key::new(&row.signature)
            .text(&row.place.label)
            .number(row.number);
        if let Some(&first) = self.order.get(&order) {
            let is_adjacent = std::mem::replace(&mut self.latest, first) == first;
            return Twin::new(&self.rows[first], row, is_adjacent, locale).map(Some);
        }
        self.latest = self.rows.len();
        self.order.insert(order, self.rows.len());
        let signature = Key::new(&row.signature);
        if row.is_key_given || !row.is_key_unsure && !self.surest.contains_key(&signature) {
            self.surest.insert(signature, self.rows.len());
        }
        self.rows.push(row);
        Ok(None)
    }

    /// An iterator that frees one row or map entry at each step.
    pub(super) fn into_leftovers(self) -> Box<dyn Iterator<Item = ()>> {
        let maps = self.order.into_iter().chain(self.surest).map(drop);
        let rows = self.rows.into_iter().map(drop);
        Box::new(rows.chain(maps).chain(self.votes.into_iter().map(drop)))
    }

    /// The row whose key is used for every row that has the signature of `row`.
    pub(super) fn surest<'a>(&'a self, row: &'a ReadRow) -> &'a ReadRow {
        let index = self.surest.get(&Key::new(&row.signature));
        index.and_then(|&index| self.rows.get(index)).unwrap_or(row)
    }

    fn read(
        &mut self,
        position: usize,
        mut given: Row,
        locale: &dyn Locale,
    ) -> Result<ReadRow, Error> {
        let (series, timeline) = (self.series.clone(), self.timeline.clone());
        given.text = normalize(&given.text, locale);
        check_length("text", &given.text, TEXT_LENGTH)?;
        if given.text.is_empty() {
            return Err(Error::invalid("text must not be blank."));
        }
        if given.issued_at_ms.is_some() && given.date.is_none() {
            return Err(Error::invalid("A row with issuedAt needs its date too."));
        }
        given.voided = given.voided.as_deref().map(clean_reason).transpose()?;
        let dated = (given.date)
            .map(|date| timeline.day_of(date, &self.zone, locale))
            .transpose()?;
        let label = (given.period.as_ref())
            .map(|typed| timeline.label(typed, locale))
            .transpose()?;
        let era = match dated {
            Some(day) => timeline.at(day),
            None => &timeline.eras[self.era_of_undated(&given.text, label.as_deref(), locale)],
        };
        let format = &era.format;
        let parsed = format
            .parse_typed(&given.text, locale)
            .filter(|parsed| given.number.is_none_or(|number| number == parsed.number));
        let (parsed, text_day) = parsed
            .and_then(|parsed| self.day_read(era, &parsed).map(|day| (parsed, day)))
            .unzip();
        let unread = |part: &str| {
            let text = quote(&given.text);
            Error::invalid(format!(
                "{text} does not fit the series' format, so the row needs its {part}."
            ))
        };
        let number = given.number.or(parsed.as_ref().map(|parsed| parsed.number));
        let number = number.ok_or_else(|| {
            unread("number, and its key and period or date if the series has them")
        })?;
        check_number("number", number, 0)?;
        let (is_key_given, mut is_key_unsure) = (given.key.is_some(), false);
        let key = match (given.key.take(), &parsed) {
            (Some(key), _) => key,
            (None, Some(parsed)) => {
                is_key_unsure = format.splits_otherwise(&given.text, parsed, locale);
                self.key_read(parsed, locale)?
            }
            (None, None) if series.options.by.is_empty() => Vec::new(),
            (None, None) => return Err(unread("key")),
        };
        let day = self
            .day_of(era, dated, label.as_deref(), text_day, locale)?
            .ok_or_else(|| unread("period or date"))?;
        if given.date.is_none() {
            self.check_undated(era, &given, parsed.as_ref(), day, locale)?;
        }
        if given.number.is_none()
            && parsed
                .as_ref()
                .is_some_and(|parsed| !parsed.date.fits(day, format.fiscal_start))
        {
            return Err(Error::invalid(format!(
                "{} does not fit its date, {day}.",
                quote(&given.text)
            )));
        }
        let place = Place {
            key,
            label: era.label_of(day),
        };
        let mut extras = parsed.map_or(Vec::new(), |parsed| era.extras_read(&parsed));
        let printed = format.print_with(&place.key, &extras, day, number);
        let is_careful = without_spaces(&printed) == without_spaces(&given.text);
        let is_current = (is_careful || compact(&printed, locale) == compact(&given.text, locale))
            && era
                .check_reading(&printed, &place, &extras, day, number, locale)
                .is_ok();
        // If the format prints capitals but the row has none, the whole text was typed in lower case. It
        // then does not show the true case of its values.
        let is_lowered =
            is_current && !is_careful && !given.text.bytes().any(|byte| byte.is_ascii_uppercase());
        extras.retain(|_| is_current);
        for (_, value) in extras.iter_mut().filter(|_| is_lowered) {
            if let Part::Text(text) = value {
                *text = fold(text, locale);
            }
        }
        let signature = series.format.signature(&place.key, locale);
        let row = ReadRow {
            position,
            given,
            place,
            signature,
            number,
            day,
            extras,
            is_current,
            is_key_given,
            is_key_unsure,
        };
        self.vote_on_case(&row, is_careful, is_lowered && !is_key_given, locale);
        Ok(row)
    }

    /// Refuses an undated row whose text seems to give the wrong period. A spreadsheet may have
    /// dropped a leading zero, or the year may count from another era.
    fn check_undated(
        &self,
        era: &Era,
        given: &Row,
        parsed: Option<&Parsed>,
        day: Day,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        let (format, text) = (&era.format, &given.text);
        let has_lost_zero = |parsed: &Parsed| {
            text.bytes().all(|byte| byte.is_ascii_digit())
                && format.parse(text, locale).is_none()
                && format
                    .parse(&format!("0{text}"), locale)
                    .is_some_and(|whole| {
                        whole.date != parsed.date && self.day_read(era, &whole).is_some()
                    })
        };
        let cause = if is_years_ahead(day, self.today) {
            "which lies years ahead"
        } else if !era.holds(day) {
            "when the series prints otherwise"
        } else if given.period.is_none() && parsed.is_some_and(has_lost_zero) {
            "but seems to have lost a leading zero"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "{} would be dated {day}, {cause}. Correct it, or give the row its date.",
            quote(text)
        )))
    }

    /// The row's day, or `None` if the era has periods and nothing in the row tells which one.
    fn day_of(
        &self,
        era: &Era,
        dated: Option<Day>,
        label: Option<&str>,
        text_day: Option<Day>,
        locale: &dyn Locale,
    ) -> Result<Option<Day>, Error> {
        let Some(label) = label else {
            let undated = era.period.is_none().then(|| self.today_in(era));
            return Ok(dated.or(text_day).or(undated));
        };
        if let Some(day) = dated {
            self.series.check_within(day, label)?;
        }
        let (first, last) = era.days_of(label, locale).ok_or_else(|| {
            Error::invalid(format!(
                "No day lies in the period {label}, because of the series' changes."
            ))
        })?;
        let mut days = [dated, text_day, Some(self.today)].into_iter().flatten();
        Ok(days
            .find(|day| (first..=last).contains(day))
            .or(Some(first)))
    }

    fn key_read(&self, parsed: &Parsed, locale: &dyn Locale) -> Result<Vec<Part>, Error> {
        let mut key = Vec::new();
        for (index, field) in self.series.options.by.iter().enumerate() {
            let text = parsed.fields.iter().find(|(place, _)| *place == index);
            let text = text.map(|(_, text)| text.clone()).unwrap_or_default();
            key.push(clean(field, &Part::Text(text), locale)?);
        }
        Ok(key)
    }
}
