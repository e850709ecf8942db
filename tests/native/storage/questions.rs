//! Calls that between them need every record of the sample store. Each answer is a line of text.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::queue::{self, Departure, Failure, Job, JobState, Spec, Wanted};
use counterfoil::engine::series::*;
use counterfoil::engine::store::Fold;
use counterfoil::engine::store::header::{self, Opened};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::{Error, Key, Part};

use super::sample::*;
use crate::numbering::support::*;

pub type Records = BTreeMap<Key, Stored>;
pub type Answer = Result<String, Error>;
pub type Question = fn(&mut MemoryStore) -> Answer;

pub const QUESTIONS: [(&str, Question); 25] = [
    ("sequence counters", sequence_counters),
    ("next id", |store| next_id(store, "A")),
    ("next id of 7", |store| next_id(store, "7")),
    ("invoices", |store| documents(store, invoices())),
    ("tickets", |store| documents(store, tickets())),
    ("audit of invoices", |store| audit(store, invoices())),
    ("audit of tickets", |store| audit(store, tickets())),
    ("find a text", |store| find(store, "inv-2026-köln-2")),
    ("find an old text", |store| find(store, "OLD/6")),
    ("next invoice", |store| {
        issue(store, invoices(), invoice(None))
    }),
    ("next ticket", |store| {
        issue(store, tickets(), Issue::default())
    }),
    ("repeat a ref", |store| {
        issue(store, invoices(), invoice(Some("order-7")))
    }),
    ("misspell a key", misspell),
    ("refill", refill),
    ("mail", |store| jobs(store, "mail", None)),
    ("upload", |store| jobs(store, "upload", None)),
    ("ranked", |store| {
        jobs(store, "ranked", Some(JobState::Ready))
    }),
    ("counts", counts),
    ("claim mail", |store| claim(store, "mail")),
    ("claim ranked", |store| claim(store, "ranked")),
    ("claim upload", |store| claim(store, "upload")),
    ("add a twin", |store| {
        add(store, job("", |job| job.dedupe = Some("daily".into())))
    }),
    ("add to a group", |store| {
        add(store, job("", |job| job.group = Some("customer".into())))
    }),
    ("cancel uploads", cancel_uploads),
    ("recover", recover),
];

/// Opens a copy of the records in a new session, and asks there.
pub fn ask(records: &Records, question: Question) -> Answer {
    question(&mut open(records)?)
}

pub fn open(records: &Records) -> Result<MemoryStore, Error> {
    let mut store = store();
    (store.records, store.admission, store.session) = (records.clone(), None, 3);
    match store.run(|view| header::open(view, "another", false))? {
        Opened::Admitted(admission) => store.admission = Some(admission),
        Opened::WaitFor(_) => return Err(Error::invalid("onCreate is running")),
    }
    Ok(store)
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(lines).join("\n")
}

pub fn fold<F: Fold>(store: &mut MemoryStore, fold: F) -> Result<F, Error> {
    Ok(run_fold(store, fold, |_| {})?.0)
}

fn sequence_counters(store: &mut MemoryStore) -> Answer {
    let found = fold(store, ids().counters())?.found;
    Ok(lines(
        found
            .iter()
            .map(|line| format!("{:?} {:?}", line.parts, line.last)),
    ))
}

fn next_id(store: &mut MemoryStore, till: &'static str) -> Answer {
    Ok(store
        .run(move |view| ids().next(view, &key(&[till])))?
        .to_string())
}

fn show(Found { document, data, .. }: &Found) -> String {
    let mut line = format!("{} {} {}", document.number, document.text, document.date);
    line.extend(document.reference.iter().map(|text| format!(" ref {text}")));
    line.extend(
        document
            .voided
            .iter()
            .map(|void| format!(" void {}", void.reason)),
    );
    line.extend(text_of(data).map(|text| format!(" data {text}")));
    line
}

pub fn documents(store: &mut MemoryStore, series: Rc<Series>) -> Answer {
    let query = Query {
        limit: 100,
        ..Query::default()
    };
    let mut listing = fold(store, Listing::new(series.clone(), query)?)?;
    // To name a document as unreadable is to report its damage.
    if let Some(address) = listing.unreadable().first() {
        return Err(series.cannot_read(address));
    }
    let (found, _) = listing.take_page();
    Ok(lines(found.iter().map(show)))
}

pub fn audit(store: &mut MemoryStore, series: Rc<Series>) -> Answer {
    let counters = fold(store, series.counters(Filter::default()))?.found;
    let mut text = String::new();
    for audit in fold(store, Auditor::new(series.clone(), counters))?.found {
        text += &format!(
            "last {} issued {} voided {}",
            audit.last, audit.issued, audit.voided
        );
        for gap in audit.gaps {
            if gap.cause == "missing" && gap.reason.is_some() {
                let (place, number) = (audit.place, gap.from);
                return Err(series.cannot_read(&Address { place, number }));
            }
            text += &format!("\n{}-{} {} {:?}", gap.from, gap.to, gap.cause, gap.reason);
        }
    }
    Ok(text)
}

fn find(store: &mut MemoryStore, text: &str) -> Answer {
    let which = Locator::Text(text.into());
    let found = store.run(move |view| invoices().find(view, &which))?;
    Ok(lines(found.iter().map(show)))
}

pub fn issue(store: &mut MemoryStore, series: Rc<Series>, call: Issue) -> Answer {
    Ok(show(
        &store.run(move |view| series.issue(view, &call))?.found,
    ))
}

fn misspell(store: &mut MemoryStore) -> Answer {
    let call = Issue {
        key: vec![Part::Text("KÖLN".into())],
        ..invoice(None)
    };
    match issue(store, invoices(), call) {
        Err(error) if error.message.contains("too like") => Ok("refused".into()),
        answer => answer,
    }
}

fn refill(store: &mut MemoryStore) -> Answer {
    let balance = store.run(|view| tickets().balance(view, &[], &When::default()))?;
    let request = store.run(move |view| tickets().begin_refill(view, &balance.place, 1))?;
    let size = request.map(|request| request.size);
    Ok(format!("{} left, asked for {size:?}", balance.remaining))
}

fn show_job(job: &Job) -> Answer {
    let payload = job.payload.read()?;
    let value = payload.value;
    let mut line = format!("{} {}", job.id, job.state.as_str());
    line.extend(
        payload
            .document
            .iter()
            .map(|document| format!(" {}", document.text)),
    );
    line.extend(text_of(&value).map(|text| format!(" {text:?}")));
    line.extend(job.group.iter().map(|group| format!(" in {group}")));
    line.extend(job.run_at_ms.map(|time_ms| format!(" at {time_ms}")));
    if job.priority != 0 {
        line += &format!(" priority {}", job.priority);
    }
    if (job.failures, job.crashes) != (0, 0) {
        line += &format!(" failures {} crashes {}", job.failures, job.crashes);
    }
    if let Some(error) = &job.last_error {
        let (failure, _) = error.read::<Failure>()?;
        line += &format!(" {}: {}", failure.name, failure.message);
    }
    if let Some(result) = &job.result {
        line += &format!(" gave {:?}", text_of(&result.read::<()>()?.1));
    }
    Ok(line)
}

pub fn jobs(store: &mut MemoryStore, name: &'static str, state: Option<JobState>) -> Answer {
    let listing = queue::Listing {
        state,
        limit: 100,
        ..Default::default()
    };
    let page = done(store.run(move |view| queue::list(view, &Spec::named(name), &listing))?)?;
    Ok(lines(
        page.jobs
            .iter()
            .map(show_job)
            .collect::<Result<Vec<_>, _>>()?,
    ))
}

fn counts(store: &mut MemoryStore) -> Answer {
    let counts = done(store.run(|view| queue::counts(view, &Spec::named("mail")))?)?;
    Ok(format!(
        "{:?} next at {:?}",
        counts.by_state, counts.next_run_at_ms
    ))
}

pub fn claim(store: &mut MemoryStore, name: &'static str) -> Answer {
    let attempt = store.run(move |view| {
        queue::claim(
            view,
            &Spec::named(name),
            Wanted::First(1),
            None,
            &Default::default(),
        )
    })?;
    match done(attempt)?.claims.first() {
        Some(claim) => Ok(format!(
            "{} token {}",
            show_job(&claim.job)?,
            claim.ticket.token
        )),
        None => Ok("nothing".into()),
    }
}

fn get_mail(store: &mut MemoryStore, id: i64) -> Answer {
    let job = done(store.run(move |view| queue::get(view, &Spec::named("mail"), id))?)?;
    job.as_ref().map_or(Ok("nothing".into()), show_job)
}

fn add(store: &mut MemoryStore, job: queue::NewJob) -> Answer {
    let jobs = [job];
    let added = store.run(move |view| queue::add(view, &Spec::named("mail"), &jobs))?;
    get_mail(store, added[0].id)
}

fn cancel_uploads(store: &mut MemoryStore) -> Answer {
    let cancel = |id| store.run(move |view| queue::cancel(view, &Spec::named("upload"), id));
    let cancelled: Result<Vec<_>, _> = (1..=2).map(cancel).collect();
    Ok(format!("{:?}", cancelled?))
}

fn recover(store: &mut MemoryStore) -> Answer {
    store.run(|view| queue::recover(view, DEPARTED, Departure::Died))?;
    get_mail(store, 4)
}
