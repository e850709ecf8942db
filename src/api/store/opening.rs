//! `open` and `destroy`, and the methods by which the package keeps a handle through a crash of the wasm.

use std::cell::OnceCell;
use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::{JsCast, JsValue};

use crate::api::HAS_NUMBERING;
use crate::api::binding::argument::{Argument, Fields, Read};
use crate::api::binding::method::{
    Body, Given, Method, NO_OPTIONS, NOTHING, OptionNames, Target, rule, task,
};
use crate::api::sync::methods::Office;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::store::feature::Build;
use crate::engine::store::header::Admission;
use crate::engine::{Code, Error};
use crate::platform::store::Source;
use crate::platform::{persistence, property, sendable};
use crate::runtime::commit::Access;
use crate::runtime::{self, Handle, Settings};

pub const METHODS: &[Method] = &[OPEN, REOPEN, IDENTITY, ON_CLOSING, DESTROY];

const OPEN_OPTIONS: OptionNames = OptionNames::Always(&[
    "durability",
    "busyTimeoutMs",
    "unresponsiveAfterMs",
    "trustClock",
    "persist",
    "onCreate",
    "connection",
]);

/// `wrap` is `(target, id, identity) => Counterfoil`. `calledAt` is when the app called `open`, noted
/// before the wasm was loaded. `host` is the `Host` of pkg/src/host.ts.
const OPEN: Method = Method {
    name: "open",
    parameters: &["wrap", "calledAt", "host", "name"],
    options: OPEN_OPTIONS,
    body: Body::Unguarded(|given| {
        let called_at_ms = given.argument("calledAt").value.as_f64();
        let (source, office) = (source(given)?, take_host(given)?);
        let settings = Settings {
            called_at_ms: called_at_ms.map(|time_ms| time_ms as i64),
            ..settings(&given.options, &office)?
        };
        let wrap = given.argument("wrap").function()?;
        let on_create = callback(given, "onCreate")?;
        let persists = given.options.read("persist", Argument::boolean)?;
        task(async move {
            // Wrap the handle only once, so that `onCreate` gets the same object that `open` returns.
            let wrapped = OnceCell::new();
            let wrap = |handle: &Rc<Handle>| {
                let (target, id) = (Target::of(handle, ()), handle.committer.store_id().into());
                let make = || wrap.call3(&JsValue::UNDEFINED, &target, &id, &identity(handle));
                wrapped.get_or_init(make).clone()
            };
            let on_create = on_create.map(|on_create| {
                move |handle: &Rc<Handle>| on_create.call1(&JsValue::UNDEFINED, &wrap(handle)?)
            });
            let on_create = on_create.as_ref().map(|on_create| on_create as _);
            let handle = runtime::open(source, settings, on_create).await?;
            connect(office, &handle);
            if persists.unwrap_or_else(|| !persistence::asking_may_prompt()) {
                persistence::ask();
            }
            wrap(&handle)
        })
    }),
};

/// Opens a handle again after a crash of the wasm. Takes the `identity` that `open` gave, the `message`
/// and `cause` of the crash to report, and the original arguments of `open`. An `identity` with only
/// the database's name is that of a connected handle whose store was wiped.
const REOPEN: Method = Method {
    name: "reopen",
    parameters: &["identity", "message", "cause", "host", "name"],
    options: OPEN_OPTIONS,
    body: Body::Now(|given| {
        let identity: Array = given.argument("identity").value.unchecked_into();
        let text = |index| identity.get(index).as_string().unwrap_or_default();
        let admission = Admission {
            store_id: text(1),
            last_sign_out: text(2).parse().ok(),
            creator: None,
            build: Build::THIS,
        };
        let cause = Rc::new(given.argument("cause").value);
        let crash = given.argument("message").value.as_string();
        let crash = crash.map(|message| Error::with_cause(Code::Storage, message, Some(cause)));
        let (source, office) = (source(given)?, take_host(given)?);
        let settings = settings(&given.options, &office)?;
        let handle = match office.is_some() && identity.length() == 1 {
            true => runtime::reopen_after_wipe(source, settings, text(0)),
            false => runtime::reopen(source, settings, text(0), admission, crash),
        };
        connect(office, &handle);
        Ok(Target::of(&handle, ()))
    }),
};

/// Gives the identity of a wiped store's successor, once that has been opened.
const IDENTITY: Method = Method {
    name: "db.identity",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Rule(Access::Read, |given| {
        let handle = given.handle()?;
        rule(move |_| Ok(identity(&handle)))
    }),
};

/// `listener` is `(error, hasEnded) => void`.
const ON_CLOSING: Method = Method {
    name: "db.onClosing",
    parameters: &["listener"],
    options: NO_OPTIONS,
    body: Body::Now(|given| {
        let listener = given.argument("listener").function()?;
        let tell = move |error: &Error, has_ended: bool| {
            let error = error.clone().into();
            _ = listener.call2(&JsValue::UNDEFINED, &error, &has_ended.into());
        };
        given.handle()?.life.on_closing(Box::new(tell));
        NOTHING
    }),
};

const DESTROY: Method = Method {
    name: "destroy",
    parameters: &["name"],
    options: OptionNames::Always(&["connection"]),
    body: Body::Unguarded(|given| {
        let source = source(given)?;
        task(async move {
            runtime::destroy(source).await?;
            NOTHING
        })
    }),
};

/// The database's name, the store's id and its last sign-out, as texts.
fn identity(handle: &Handle) -> JsValue {
    let last_sign_out = handle.last_sign_out.get().map(|token| token.to_string());
    Array::of3(
        &handle.session.database_name.as_str().into(),
        &handle.committer.store_id().into(),
        &last_sign_out.unwrap_or_default().into(),
    )
    .into()
}

/// An option that is a function, with the options as its `this`.
fn callback(given: &Given, name: &'static str) -> Read<Option<Function>> {
    let callback = given.options.read(name, Argument::function)?;
    Ok(callback.map(|callback| callback.bind0(given.options.object())))
}

fn source(given: &Given) -> Read<Source> {
    let name = given.argument("name").label(NAME_LENGTH)?;
    Ok(callback(given, "connection")?.map_or(Source::Own(name), Source::App))
}

/// Takes what the package's entry gives the wasm, and gives the head office if `connect` is the caller.
fn take_host(given: &Given) -> Read<Option<Office>> {
    if !HAS_NUMBERING {
        return Ok(None);
    }
    let host = given.argument("host").value;
    sendable::set_check(property(&host, "checkSendable"));
    let office = property(&host, "office");
    office
        .is_object()
        .then(|| Office::read(&office))
        .transpose()
}

/// The linker cannot see that the queue entry never has an `office`. Without the check of the constant, it
/// would keep all of head office's code, and much of the series'.
fn connect(office: Option<Office>, handle: &Rc<Handle>) {
    if HAS_NUMBERING && let Some(office) = office {
        office.connect(handle);
    }
}

fn settings(options: &Fields, office: &Option<Office>) -> Read<Settings> {
    let usual = Settings::default();
    let is_strict = options.read("durability", |durability| {
        Ok(durability.choice(&["strict", "default"])? == 0)
    })?;
    Ok(Settings {
        is_strict: is_strict.unwrap_or(usual.is_strict),
        trusts_clock: options.flag("trustClock")?,
        app_version: office.as_ref().map(|office| office.version),
        busy_timeout_ms: options
            .read("busyTimeoutMs", Argument::timeout_ms)?
            .unwrap_or(usual.busy_timeout_ms),
        unresponsive_after_ms: options
            .read("unresponsiveAfterMs", Argument::timeout_ms)?
            .unwrap_or(usual.unresponsive_after_ms),
        ..usual
    })
}
