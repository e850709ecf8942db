//! The arguments of queues, jobs and workers.

use std::rc::Rc;

use js_sys::Function;

use super::document;
use crate::api::binding::argument::{Argument, Fields, Read};
use crate::api::binding::defaults;
use crate::api::binding::method::{Given, Target};
use crate::engine::Error;
use crate::engine::limits::{
    CLAIMS_HELD, CallText, JOB_KEY_LENGTH, JOBS_ADDED, JOINED_RECORD_BYTES, MAX_SAFE_INTEGER,
    NAME_LENGTH, PAGE_ITEMS,
};
use crate::engine::queue::limits::PARENTS;
use crate::engine::queue::{
    Changes, Cursor, Delay, JobState, Listing, MILLION, NewJob, OptionsPatch, Parent, Rate,
    Replace, Spec,
};
use crate::runtime::Handle;
use crate::runtime::queue::{Wait, WorkOptions};

pub const QUEUE_OPTIONS: &[&str] = &[
    "maxAttempts",
    "maxCrashes",
    "backoff",
    "keepDone",
    "rate",
    "maxRunning",
];

pub fn queue_options(options: &Fields) -> Read<OptionsPatch> {
    let backoff = options.get("backoff");
    let backoff = backoff.fields(&["baseMs", "maxMs", "jitter"])?;
    let is_stated = |name| !options.get(name).value.is_undefined();
    let max_running = options.read("maxRunning", |count| count.integer_or_infinity(1))?;
    Ok(OptionsPatch {
        rate: is_stated("rate").then_some(options.read("rate", rate)?),
        max_running: is_stated("maxRunning")
            .then_some(max_running.filter(|&count| count < i64::MAX)),
        max_attempts: options.read("maxAttempts", |count| count.integer_or_infinity(1))?,
        max_crashes: options.read("maxCrashes", |count| count.integer_or_infinity(1))?,
        keep_done: options.read("keepDone", |count| count.integer_or_infinity(0))?,
        base_ms: backoff.read("baseMs", Argument::duration_ms)?,
        max_ms: backoff.read("maxMs", Argument::timeout_ms)?,
        jitter_millionths: backoff.read("jitter", |jitter| {
            let share = jitter
                .value
                .as_f64()
                .filter(|share| (0.0..=1.0).contains(share));
            share
                .map(|share| (share * MILLION + 0.5) as i64)
                .ok_or_else(|| jitter.must_be("a number from 0 to 1"))
        })?,
    })
}

fn rate(rate: &Argument) -> Read<Rate> {
    let fields = rate.fields(&["max", "perMs"])?;
    Ok(Rate {
        max: fields.get("max").integer(1)?,
        per_ms: interval_ms(&fields.get("perMs"))?,
    })
}

pub fn interval_ms(interval: &Argument) -> Read<i64> {
    match interval.value.as_f64().is_some_and(|number| number > 0.0) {
        // Pass on the error from `duration_ms`, which names the upper bound if the number is too large.
        true => interval.duration_ms(),
        false => {
            let interval_ms = interval
                .duration_ms()
                .ok()
                .filter(|&interval_ms| interval_ms > 0);
            interval_ms.ok_or_else(|| interval.must_be("a number of milliseconds above 0"))
        }
    }
}

/// Reads a job's options, without its payload or parents. An option that the calling method does not
/// accept counts as left out.
pub fn job_options(options: &Fields) -> Read<NewJob> {
    let job = NewJob {
        priority: priority(options)?.unwrap_or(0),
        delay: delay(options)?.unwrap_or_default(),
        group: options.read("group", job_key)?,
        dedupe: options.read("dedupe", job_key)?,
        replace: options.read("replace", replace)?.unwrap_or_default(),
        ..NewJob::default()
    };
    if job.replace != Replace::Nothing && job.dedupe.is_none() {
        return Err(misplaced(
            options,
            "replace",
            "needs dedupe, to tell which job to replace",
        ));
    }
    Ok(job)
}

pub fn priority(options: &Fields) -> Read<Option<i64>> {
    options.read("priority", |priority| priority.integer(-MAX_SAFE_INTEGER))
}

fn delay(options: &Fields) -> Read<Option<Delay>> {
    let delay = options
        .read("delayMs", Argument::duration_ms)?
        .map(Delay::ForMs);
    let time = options
        .read("runAt", Argument::date_ms)?
        .map(Delay::UntilMs);
    if delay.is_some() && time.is_some() {
        return Err(misplaced(
            options,
            "runAt",
            "cannot go with delayMs. Give one of them",
        ));
    }
    Ok(delay.or(time))
}

fn job_key(key: &Argument) -> Read<Rc<str>> {
    key.label(JOB_KEY_LENGTH).map(Rc::from)
}

fn replace(replace: &Argument) -> Read<Replace> {
    match replace.value.as_bool() {
        Some(true) => Ok(Replace::Payload),
        Some(false) => Ok(Replace::Nothing),
        None if replace.choice(&["all"]).is_ok() => Ok(Replace::All),
        None => Err(replace.must_be("true or false, or \"all\"")),
    }
}

/// The name of a step or a schedule.
pub fn name(given: &Given) -> Read<Rc<str>> {
    given.argument("name").label(NAME_LENGTH).map(Rc::from)
}

pub fn listed_jobs(given: &Given) -> Read<Vec<NewJob>> {
    let jobs = given.argument("jobs");
    let mut text = CallText::new("jobs", &given.subject::<Spec>()?.name);
    let record_bytes = if given.joined.is_some() {
        JOINED_RECORD_BYTES
    } else {
        0
    };
    let mut listed = Vec::new();
    for job in &jobs.items(JOBS_ADDED)? {
        let job = NewJob {
            index: Some(listed.len()),
            ..listed_job(given, job)?
        };
        let parents = job.after.as_deref().unwrap_or_default();
        let parent_bytes = parents
            .iter()
            .map(|parent| size_of::<Parent>() + parent.queue.len());
        let keys = job.group.iter().chain(&job.dedupe);
        let key_bytes = keys.map(|key| record_bytes + key.len());
        text.add_item(
            record_bytes
                + key_bytes.sum::<usize>()
                + parent_bytes.sum::<usize>()
                + job.after_found.len() * document::USUAL_BYTES,
        )?;
        listed.push(job);
    }
    Ok(listed)
}

fn listed_job(given: &Given, job: &Argument) -> Read<NewJob> {
    if !job.is_given() {
        return Err(job.must_be("an object with a payload"));
    }
    let fields = job.fields(&[
        "payload", "priority", "delayMs", "runAt", "group", "dedupe", "replace", "after",
    ])?;
    new_job(given, &fields.get("payload"), &fields)
}

/// Reads a whole job. The method must have the parameter `targetOf`, which `after` needs.
pub fn new_job(given: &Given, payload: &Argument, options: &Fields) -> Read<NewJob> {
    let value = payload.copy()?;
    let mut job = NewJob {
        value,
        ..job_options(options)?
    };
    let after = options.get("after");
    if after.is_given() {
        if job.dedupe.is_some() {
            return Err(misplaced(options, "after", "cannot go with dedupe"));
        }
        // Text is iterable too, so "12" would mean the jobs 1 and 2.
        if after.value.is_string() {
            return Err(after.must_be("an array"));
        }
        let mut parents = Vec::new();
        for (place, item) in after.items(PARENTS)?.iter().enumerate() {
            match document::is_document(item) {
                true => job
                    .after_found
                    .push((place, document::job_of_document(item)?)),
                false => parents.push(parent(given, item)?),
            }
        }
        job.after = Some(parents.into());
    }
    Ok(job)
}

fn parent(given: &Given, parent: &Argument) -> Read<Parent> {
    // Refuse text, because a string of digits could be a job's id, a document's text or a document's
    // number.
    if parent.value.is_string() {
        return Err(parent.must_be("a job's id as a number, { queue, id } or a document"));
    }
    if !parent.value.is_object() {
        let queue = given.subject::<Spec>()?.name.clone();
        return Ok(Parent {
            queue,
            id: parent.integer(-MAX_SAFE_INTEGER)?,
        });
    }
    let fields = parent.fields(&["queue", "id"])?;
    let (queue, target_of) = (fields.get("queue"), given.argument("targetOf").function()?);
    let spec = named_queue(&*given.handle()?, &target_of, &queue)?;
    Ok(Parent {
        queue: spec
            .ok_or_else(|| queue.must_be("a queue or its name"))?
            .name,
        id: fields.get("id").integer(-MAX_SAFE_INTEGER)?,
    })
}

/// The queue that a handle or a name stands for, or `None` for any other value.
/// `target_of` gives a handle's [`Target`].
pub fn named_queue(handle: &Handle, target_of: &Function, queue: &Argument) -> Read<Option<Spec>> {
    if queue.value.is_string() {
        return Ok(Some(Spec::named(&queue.label(NAME_LENGTH)?)));
    }
    let Some(target) = Target::unwrapped(target_of, &queue.value) else {
        return Ok(None);
    };
    if !target.is_of_store(handle) {
        return Err(Error::invalid(format!(
            "{} is a queue of another store.",
            queue.name()
        )));
    }
    Ok(Some(Spec::clone(&*target.subject()?)))
}

pub fn changes(changes: &Argument) -> Read<Changes> {
    let fields = changes.fields(&["payload", "priority", "delayMs", "runAt"])?;
    Ok(Changes {
        payload: fields.get("payload").copy()?,
        priority: priority(&fields)?,
        delay: delay(&fields)?,
    })
}

/// Any whole number is accepted, since an id that no job has simply finds nothing.
pub fn job_id(given: &Given) -> Read<i64> {
    given.argument("id").integer(-MAX_SAFE_INTEGER)
}

pub fn wait(options: &Fields) -> Read<Wait> {
    Ok(Wait {
        wait_ms: options.read("waitMs", Argument::timeout_ms)?.unwrap_or(0),
        signal: options.read("signal", Argument::signal)?,
    })
}

pub fn work_options(options: &Fields) -> Read<WorkOptions> {
    Ok(WorkOptions {
        concurrency: options
            .read("concurrency", |count| count.count(CLAIMS_HELD))?
            .unwrap_or(1),
        timeout_ms: options
            .read("timeoutMs", Argument::timeout_ms)?
            .unwrap_or(defaults::HANDLER_TIMEOUT_MS),
        requires_online: options.flag("requireOnline")?,
        wait: wait(options)?,
        batching: None,
    })
}

pub fn listing(options: &Fields) -> Read<Listing> {
    let state = options.read("state", |state| {
        state.choice(&[&JobState::ALL.map(JobState::as_str)[..], &["unfinished"]].concat())
    })?;
    Ok(Listing {
        state: state.and_then(|index| JobState::ALL.get(index).copied()),
        only_unfinished: state == Some(JobState::ALL.len()),
        group: options.read("group", job_key)?,
        after: options.read("after", |after| {
            Cursor::parse(&after.raw_text(NAME_LENGTH)?)
        })?,
        reverse: options.flag("reverse")?,
        limit: page_limit(options)?,
    })
}

pub fn page_limit(options: &Fields) -> Read<usize> {
    Ok(options
        .read("limit", |limit| limit.count(PAGE_ITEMS))?
        .unwrap_or(defaults::LIST_LIMIT))
}

fn misplaced(options: &Fields, field: &'static str, problem: &str) -> Error {
    Error::invalid(format!("{} {problem}.", options.get(field).name()))
}
