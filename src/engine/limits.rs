//! Every limit, with its reason. Lengths count code points.

use super::{Code, Error};

/// The largest integer that JavaScript holds exactly.
pub const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;
/// The furthest that a JavaScript `Date` lies from 1970.
pub const MAX_TIME_MS: i64 = 8_640_000_000_000_000;

/// The name of a store, sequence, series or queue. A store's name goes into lock names, whose length
/// WebKit limits.
pub const NAME_LENGTH: usize = 256;
/// Sequences, series and queues in one store: their definitions share a record.
pub const DEFINITIONS: usize = 10_000;
/// A job's group or dedupe key, which is stored in its deck. The limit is long enough for a URL.
pub const JOB_KEY_LENGTH: usize = 2_048;
/// A job's last error is cut to this, never refused.
pub const ERROR_TEXT_LENGTH: usize = 4_096;
/// Jobs in one `addMany`, which holds the store's one write lock until it ends.
pub const JOBS_ADDED: usize = 250_000;
/// Claims held at once on one queue, by all sessions: every claim rewrites their list.
pub const CLAIMS_HELD: usize = 1_000;
/// Fields in `by`, and in `extras`.
pub const KEY_FIELDS: usize = 16;
/// One value of a key, which is part of the key of each of its records.
pub const KEY_VALUE_LENGTH: usize = 512;
/// A format and a document's text. The cost of parsing a text can reach the product of the two lengths.
pub const FORMAT_LENGTH: usize = 256;
pub const TEXT_LENGTH: usize = 1_024;
/// The widest padding, as in `{n:64}`.
pub const PADDING_WIDTH: i64 = 64;
/// A `ref`. The limit is long enough for a URL.
pub const REF_LENGTH: usize = 2_048;
/// The reason for a void, a correction, an unseal or an advance.
pub const REASON_LENGTH: usize = 4_096;
/// Rows in one `import`, which holds the store's one write lock until it ends.
pub const ROWS_IMPORTED: usize = 250_000;
/// Bytes of text in one `addMany` or `import`. The wasm holds this text until the commit, and
/// must stay under the 256 MB that a phone may allow it. Users' values do not count, since
/// they stay in JavaScript.
pub const CALL_TEXT_BYTES: usize = 32_000_000;
/// Unused ranges of one counter: every issue rewrites their list.
pub const RANGES_HELD: usize = 1_000;
/// How far ahead a range source fetches. A daily series asks once for each of these days.
pub const PREFETCH_DAYS: i64 = 366;
/// A page's cursor, which encodes a key in at most eight hexadecimal digits for each character.
pub const CURSOR_LENGTH: usize = 8 * (KEY_FIELDS + 1) * KEY_VALUE_LENGTH;
/// Levels of nesting in `data`, a payload or a result. In a worker, Chromium reads a value as null if it
/// is more than about 1,050 arrays deep, and a worker must be able to read whatever a tab has stored.
pub const VALUE_DEPTH: usize = 1_000;
/// Unseals of one series: each one rewrites their list, and every handle holds it.
pub const UNSEALS: usize = 10_000;
/// Names among the totals of one closing.
pub const CLOSING_AMOUNTS: usize = 10_000;
/// Ended halts that `status` lists. They share one record, and the oldest is dropped to make room.
pub const HALTS_KEPT: usize = 1_000;
/// Entries in a series' `changes`. Each issue reads its text with the format of every one.
pub const CHANGES: usize = 100;
/// In a tied store: a `data` or a `personal` as JSON, and a link's value. An event must fit one request.
pub const SENT_VALUE_BYTES: usize = 1024 * 1024;
pub const SENT_LINK_BYTES: usize = 16 * 1024;
/// Items in one page of `list`.
pub const PAGE_ITEMS: usize = 10_000;

/// Calls in one group commit, which bounds the time that it takes the main thread.
pub const COHORT_CALLS: usize = 256;
/// Events in one exchange with head office.
pub const EXCHANGE_EVENTS: i64 = 500;
/// Jobs or rows handled in one task of a long call, so that no task holds the main thread for long.
pub const CHUNK_ITEMS: usize = 256;
/// Jobs with parents in one task. There are fewer, since each may write a gate and rewrite
/// its parent's deck.
pub const CHUNK_CHILDREN: usize = CHUNK_ITEMS / 4;
/// With `tx`, `addMany` decides all its jobs at once, which takes about seven times as much memory as
/// their text. So each job, and each key that gets its own record, counts this many extra bytes towards
/// `CALL_TEXT_BYTES`.
pub const JOINED_RECORD_BYTES: usize = 100;
/// Rows in one task that only moves or frees them.
pub const LIGHT_CHUNK_ITEMS: usize = 16 * CHUNK_ITEMS;
/// Cells in a row of `import` that is an array. A worksheet has at most 16,384 columns, and
/// ExcelJS adds one cell.
pub const COLUMNS_IMPORTED: usize = 16_385;
/// Bad rows that a dry run of `import` reports. One misnamed column makes every row bad.
pub const PROBLEMS_REPORTED: usize = 1_000;
/// A chunk of `audit` or `prune` ends once its documents' `data` takes this much memory.
pub const CHUNK_BYTES: usize = 8 * 1024 * 1024;
/// Documents in one read of `audit` or `prune`. A value's size is unknown until it is read, so when
/// large documents follow small ones, only this count limits the first read of them.
pub const READ_ITEMS: usize = 32;
/// After a document is voided as misdated, its counter's latest day is worked out again from this many
/// of the last documents. The count is small because other tabs wait meanwhile, and a document cannot be
/// read without its `data`.
pub const DOCUMENTS_RECOUNTED: usize = READ_ITEMS;
/// A backup reads a store of up to about this many records in one transaction, and writes nothing.
pub const BACKUP_WHOLE_RECORDS: usize = 4_096;
/// Records in one transaction of a larger store's backup, which other tabs' writes wait for.
pub const BACKUP_PORTION_RECORDS: usize = 1_024;
/// For `list`, a handle remembers the dates of this many counters in a series, and of
/// `DATED_BANDS` bands of numbers in each counter. The bands cover at least half a million
/// documents of a counter, in 128 KB.
pub const DATED_COUNTERS: usize = 32;
/// Series whose dates a store's handle remembers, so that later `series` handles can reuse them.
pub const DATED_SERIES: usize = 64;
pub const DATED_BANDS: usize = 4_096;
/// Gaps and grants in one segment of a counter's log.
pub const SPANS_IN_SEGMENT: usize = 128;
/// Time zones whose formatter is kept. An app seldom uses more than one.
pub const ZONES_KEPT: usize = 32;
/// Keys whose cached numbers a handle keeps. Past this it gives them up, which leaves gaps.
pub const CACHED_KEYS: usize = 10_000;
/// The first and the longest pause after a range source has failed.
pub const REFILL_FIRST_BACKOFF_MS: i64 = 1_000;
pub const REFILL_LONGEST_BACKOFF_MS: i64 = 300_000;
/// How often an idle tab looks whether a series needs a range.
pub const REFILL_RECHECK_MS: i64 = 3_600_000;
/// A connected handle reads the store's state at most this often, so that a run of sales shares an exchange.
pub const EXCHANGE_LOOK_MS: i64 = 100;
/// The longest that `connect` waits for the first round of a store that has a number.
pub const EXCHANGE_START_MS: i64 = 750;
/// The first pause after a failed exchange. It doubles up to `EXCHANGE_IDLE_MS`.
pub const EXCHANGE_FIRST_BACKOFF_MS: i64 = 1_000;
/// How often a device with nothing to send exchanges all the same, to learn of a copy or its retirement.
pub const EXCHANGE_IDLE_MS: i64 = 60_000;
/// The longest that a tab waits for another's round of exchanges before it begins its own.
pub const EXCHANGE_TURN_MS: i64 = 20_000;
/// Handles whose latest stamp the head keeps. A stamp shows whether a handle's commit landed.
pub const STAMPS_KEPT: usize = 16;
/// Bytes of records in the head. Every commit rewrites them, and Chromium counts each rewrite against
/// the quota until it compacts its files.
pub const HEAD_BYTES: usize = 12 * 1024;
/// Settings that a handle keeps in its cache, and likewise records that have spilled from the head.
pub const CACHED_RECORDS: usize = 1_024;
/// Spilled decks that a handle keeps in its cache. Each takes about 15 KB once decoded.
pub const CACHED_DECKS: usize = 16;
/// After a commit, the rollback mark is saved in the next task, and then at most this often.
pub const MARK_INTERVAL_MS: i64 = 100;
/// Space set aside so that a full disk can still be cleaned up. Chromium counts about 2 KB for each
/// commit, and a copy of each small record deleted, until it next compacts its files.
pub const BALLAST_BYTES: usize = 1024 * 1024;
/// A broadcast wakes every other tab, so news of commits within this time goes out together.
pub const GATHER_MS: i64 = 25;
/// How often a tab checks for the notices that another tab said it would send. After three checks, it
/// acts as if they had come.
pub const OWED_NEWS_MS: i64 = 500;
/// A waiter reads the store this often even without a wake-up, in case one was lost.
pub const LOOK_AGAIN_MS: i64 = 60_000;
/// An idle worker that is not first in line waits between these two times before it tries to claim a new
/// job. It does not try if it hears that the job is gone.
pub const STANDBY_SHORTEST_MS: i64 = 300;
pub const STANDBY_LONGEST_MS: i64 = 1_000;
/// Once a cohort has held the store this long, its other calls that would ask the app wait for the
/// next transaction, so that other tabs get their turn.
pub const ASKING_MS: i64 = 100;
/// The pause between attempts to reconnect, while a commit's outcome is unknown and its callers wait.
pub const RECONNECT_PAUSE_MS: i64 = 50;
/// How long a worker waits before it tries the store again after a failure. It also checks
/// `navigator.onLine` this often, since some Web Workers never get the `online` event.
pub const WORKER_PAUSE_MS: i64 = 1_000;
/// The first and the longest time for which a worker passes over the jobs that it keeps releasing.
pub const DECLINED_FIRST_MS: i64 = 1_000;
pub const DECLINED_LONGEST_MS: i64 = 30_000;
/// How often a watch on a holder's lock is renewed, and a failed recovery tried again.
pub const WATCH_RENEWAL_MS: i64 = 1_000;
/// The longest that `close({ everywhere })` waits for the other sessions, and how often it looks.
pub const SIGN_OUT_WAIT_MS: i64 = 2_000;
pub const SIGN_OUT_LOOK_MS: i64 = 20;
/// A handler may start only within this time of a transaction that found no sign-out. A sign-out waits
/// longer than this for the other sessions.
pub const START_PERMIT_MS: i64 = SIGN_OUT_WAIT_MS / 2;
/// No timer sleeps longer, so that a changed clock or a sleeping laptop is noticed.
pub const TIMER_MS: i64 = 60_000;

/// Adds up the text of a call's jobs or rows as they are read.
pub struct CallText {
    argument: &'static str,
    /// The name of the queue or series, which is in the key of each record.
    name_bytes: usize,
    total_bytes: usize,
}

impl CallText {
    pub fn new(argument: &'static str, name: &str) -> Self {
        Self {
            argument,
            name_bytes: name.len(),
            total_bytes: 0,
        }
    }

    pub fn add_item(&mut self, text_bytes: usize) -> Result<(), Error> {
        self.total_bytes += self.name_bytes + text_bytes;
        if self.total_bytes <= CALL_TEXT_BYTES {
            return Ok(());
        }
        Err(Error::new(
            Code::LimitExceeded,
            format!(
                "{} holds more than {CALL_TEXT_BYTES} bytes of keys and texts. Split it.",
                self.argument
            ),
        ))
    }
}

pub fn check_length(argument: &str, text: &str, limit: usize) -> Result<(), Error> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return Ok(());
    }
    Err(Error::new(
        Code::LimitExceeded,
        format!("{argument} is longer than {limit} characters."),
    ))
}
