//! The arguments of queues, jobs and workers.

use std::rc::Rc;

use super::argument::{Argument, Fields, Read};
use super::defaults;
use super::method::Given;
use crate::engine::Error;
use crate::engine::limits::{
    CLAIMS_HELD, CallText, JOB_KEY_LENGTH, JOBS_ADDED, JOINED_RECORD_BYTES, MAX_SAFE_INTEGER,
    NAME_LENGTH, PAGE_ITEMS,
};
use crate::engine::queue::{Cursor, Delay, JobState, Listing, MILLION, NewJob, OptionsPatch};
use crate::runtime::queue::{Wait, WorkOptions};

pub fn queue_options(options: &Fields) -> Read<OptionsPatch> {
    let backoff = options.get("backoff");
    let backoff = backoff.fields(&["baseMs", "maxMs", "jitter"])?;
    Ok(OptionsPatch {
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

/// A job without its payload. Fields that the caller does not accept read as left out.
pub fn job_options(options: &Fields) -> Read<NewJob> {
    let key = |key: &Argument| key.label(JOB_KEY_LENGTH).map(Rc::from);
    let job = NewJob {
        priority: options
            .read("priority", |priority| priority.integer(-MAX_SAFE_INTEGER))?
            .unwrap_or(0),
        delay: match (
            options.read("delayMs", Argument::duration_ms)?,
            options.read("runAt", Argument::date_ms)?,
        ) {
            (None, None) => Delay::None,
            (Some(delay_ms), None) => Delay::ForMs(delay_ms),
            (None, Some(time_ms)) => Delay::UntilMs(time_ms),
            _ => {
                return Err(misplaced(
                    options,
                    "runAt",
                    "cannot go with delayMs. Give one of them",
                ));
            }
        },
        group: options.read("group", key)?,
        dedupe: options.read("dedupe", key)?,
        replace: options.flag("replace")?,
        ..NewJob::default()
    };
    if job.replace && job.dedupe.is_none() {
        return Err(misplaced(
            options,
            "replace",
            "needs dedupe, to tell which job to replace",
        ));
    }
    Ok(job)
}

pub fn listed_jobs(jobs: &Argument, queue: &str, is_joined: bool) -> Read<Vec<NewJob>> {
    let mut text = CallText::new("jobs", queue);
    let record_bytes = if is_joined { JOINED_RECORD_BYTES } else { 0 };
    let read = |job| {
        let job = listed_job(job)?;
        let keys = job.group.iter().chain(&job.dedupe);
        text.add_item(record_bytes + keys.map(|key| record_bytes + key.len()).sum::<usize>())?;
        Ok(job)
    };
    jobs.items(JOBS_ADDED)?.iter().map(read).collect()
}

fn listed_job(job: &Argument) -> Read<NewJob> {
    if !job.is_given() {
        return Err(job.must_be("an object with a payload"));
    }
    let fields = job.fields(&[
        "payload", "priority", "delayMs", "runAt", "group", "dedupe", "replace",
    ])?;
    Ok(NewJob {
        value: fields.get("payload").copy()?,
        ..job_options(&fields)?
    })
}

/// Any whole number: one that no job has finds nothing, and is no error.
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
    })
}

pub fn listing(options: &Fields) -> Read<Listing> {
    let state =
        |state: &Argument| Ok(JobState::ALL[state.choice(&JobState::ALL.map(JobState::as_str))?]);
    Ok(Listing {
        state: options.read("state", state)?,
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
