//! A page's events, the network's state, and `localStorage`.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::Listener;
use super::schedule::{Tab, device, tab};
use crate::platform::PageEvent;

/// Callbacks that last as long as their [`Listener`]s.
pub struct Listeners<E>(RefCell<Vec<Weak<Callback<E>>>>);

type Callback<E> = Box<dyn Fn(E)>;

#[derive(Default)]
pub struct Page {
    lifecycle: Listeners<PageEvent>,
    online: Listeners<()>,
}

#[derive(Default)]
struct Network {
    is_down: Cell<bool>,
}

impl<E: Copy + 'static> Listeners<E> {
    pub fn add(&self, callback: Callback<E>) -> Listener {
        let (callback, mut all) = (Rc::new(callback), self.0.borrow_mut());
        all.retain(|callback| callback.strong_count() > 0);
        all.push(Rc::downgrade(&callback));
        Listener {
            _callback: callback,
        }
    }

    pub fn dispatch(&self, event: E) {
        let all = self.0.borrow().clone();
        all.iter()
            .filter_map(Weak::upgrade)
            .for_each(|callback| callback(event));
    }
}

impl<E> Default for Listeners<E> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl Page {
    pub fn dispatch(&self, event: PageEvent) {
        self.lifecycle.dispatch(event);
    }
}

pub fn is_online() -> bool {
    !device().shared::<Network>().is_down.get()
}

pub fn on_online(callback: Box<dyn Fn()>) -> Listener {
    tab().page.online.add(Box::new(move |()| callback()))
}

/// Workers get no event, as in some browsers.
pub fn set_online(is_online: bool, tabs: &[Rc<Tab>]) {
    let was_down = device().shared::<Network>().is_down.replace(!is_online);
    for page in tabs
        .iter()
        .filter(|tab| tab.is_page && was_down && is_online)
    {
        device().soon(Some(page), Box::new(|| tab().page.online.dispatch(())));
    }
}

pub mod lifecycle {
    use super::{Listener, PageEvent, Rc, tab};

    pub fn listen(on_event: Rc<dyn Fn(PageEvent)>) -> Vec<Listener> {
        let listen = || {
            tab()
                .page
                .lifecycle
                .add(Box::new(move |event| on_event(event)))
        };
        Vec::from_iter(tab().is_page.then(listen))
    }
}

pub mod farewell {
    use super::{RefCell, device, tab};
    use crate::engine::SessionId;

    #[derive(Default)]
    struct Noted(RefCell<Vec<SessionId>>);

    pub fn note(session: SessionId) {
        if tab().is_page && !tab().is_dead() {
            device().shared::<Noted>().0.borrow_mut().push(session);
        }
    }

    pub fn is_noted(session: SessionId) -> bool {
        tab().is_page && device().shared::<Noted>().0.borrow().contains(&session)
    }
}
