//! The page's lifecycle events. Workers have none.

use std::rc::Rc;

use crate::platform::{Listener, PageEvent, global};

pub fn listen(on_event: Rc<dyn Fn(PageEvent)>) -> Vec<Listener> {
    let events = [
        ("document", "freeze", PageEvent::Freeze),
        ("document", "resume", PageEvent::Resume),
        ("window", "pagehide", PageEvent::Hide),
        ("window", "pageshow", PageEvent::Show),
    ];
    let listen = |(target, name, event)| {
        let on_event = on_event.clone();
        Listener::new(&global(target), name, move |_| on_event(event))
    };
    events.into_iter().map(listen).collect()
}
