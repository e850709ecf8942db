//! The app's `link`, `compose` and `check`, as the engine's rules and `verify` call them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::chain::{Check, Composer, Verdict, Verifier};
use crate::engine::document::Document;
use crate::engine::{Code, Error, Opaque, Ruling, View};
use crate::platform::task::{Awaited, Returned};
use crate::platform::{Alarm, Signal, Value, time, value};
use crate::runtime::commit::{self, Access, Call, Committer};

/// What the app's function threw. It travels as an error's cause, and the caller gets it in place of
/// that error.
struct Thrown(Value);

/// How `verify` has the app check a link.
pub trait Checker {
    /// Calls the app.
    fn start(&self, check: &Check) -> Returned;
    /// Whether its answer says that the link is good.
    fn accepts(&self, check: &Check, answer: Value) -> Result<bool, Error>;
}

/// Lets a rule call the app, and gives a copy of the answer. See [`commit::ask`].
pub fn ask_for_value(
    view: &mut View,
    name: &'static str,
    timeout_ms: i64,
    call: Box<dyn Fn() -> Returned>,
) -> Ruling<Option<Opaque>> {
    let answer = commit::ask(view, name, timeout_ms, call)?;
    copy_answer(name, answer)
}

/// Wraps the app's `compose` for one call of `issue`.
pub fn composer(timeout_ms: i64, compose: Rc<dyn Fn(&Document) -> Returned>) -> Composer {
    // Keep the first copy of what `compose` gave. The rule runs again after `link` has answered, and
    // must then store exactly the data that `link` saw, even if the app has since changed the original.
    let first_copy = Rc::new(RefCell::new(None));
    Rc::new(move |view, draft| {
        let (compose, draft, stale_copy) = (compose.clone(), draft.clone(), first_copy.clone());
        let call: Box<dyn Fn() -> Returned> = Box::new(move || {
            stale_copy.take();
            compose(&draft)
        });
        let answer = commit::ask(view, "compose", timeout_ms, call)?;
        let copy = match first_copy.take() {
            Some(copy) => copy,
            None => copy_answer("compose", answer)?,
        };
        first_copy.replace(Some(copy.clone()));
        Ok(copy)
    })
}

/// Carries what the app's function `name` threw to [`rejection`].
pub fn thrown_by(name: &str, thrown: Value) -> Error {
    let cause: Opaque = Rc::new(Thrown(thrown));
    Error::with_cause(Code::Aborted, format!("{name} threw."), Some(cause))
}

/// Turns an error into the value that the call rejects with. If one of the app's functions threw, that
/// is the value that it threw.
pub fn rejection(error: Error) -> Value {
    match error.cause.as_ref().and_then(|cause| cause.downcast_ref()) {
        Some(Thrown(thrown)) => thrown.clone(),
        None => error.into(),
    }
}

/// Walks a chain. It fails with the signal's reason, with what a check threw, or with TIMEOUT if a
/// check takes too long.
pub async fn verify(
    committer: &Committer,
    mut verifier: Verifier,
    checker: &dyn Checker,
    timeout_ms: i64,
    signal: Option<Signal>,
) -> Result<Verdict, Value> {
    let alarm = Alarm::new();
    let ringer = alarm.clone();
    let ring = Box::new(move || ringer.ring());
    let _listener = signal.as_ref().map(|signal| signal.on_abort(ring));
    let check_signal = || signal.as_ref().and_then(Signal::reason).map_or(Ok(()), Err);
    // Each check's deadline is later than the one before, so one timer serves many checks. Setting a
    // timer for each check would make Firefox pause.
    let (mut _timer, is_timer_set) = (None, Rc::new(Cell::new(false)));
    let (ringer, is_set) = (alarm.clone(), is_timer_set.clone());
    let lapse = Alarm::calling(Box::new(move || {
        is_set.set(false);
        ringer.ring();
    }));
    loop {
        check_signal()?;
        if let Some(check) = verifier.next_check() {
            let deadline_ms = time::deadline_ms(timeout_ms);
            let awaited = Awaited::new(checker.start(&check), alarm.clone());
            let answer = loop {
                if !is_timer_set.replace(true) {
                    _timer = lapse.ring_at(deadline_ms);
                }
                alarm.wait().await;
                check_signal()?;
                if let Some(answer) = awaited.take() {
                    break answer?;
                }
                if time::steady_ms() >= deadline_ms {
                    return Err(Error::new(
                        Code::Timeout,
                        format!("The check of a link ran past {timeout_ms} ms."),
                    )
                    .into());
                }
            };
            verifier.note(&check, checker.accepts(&check, answer)?);
        } else if verifier.is_done {
            return Ok(verifier.verdict);
        } else {
            let read = move |view: &mut View| verifier.read(view);
            verifier = (committer.run(Call::new("chain.verify", Access::Scan, read))).await?;
        }
    }
}

fn copy_answer(name: &str, answer: Returned) -> Ruling<Option<Opaque>> {
    let answer = answer.map_err(|thrown| thrown_by(name, thrown))?;
    Ok(value::copy(&answer, &|| format!("What {name} gave"))?)
}
