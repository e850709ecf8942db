//! Broadcasts. Each port gets its messages in order, unless one is lost.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::schedule::{Tab, device, tab, trace};

pub type OnMessage = Box<dyn Fn(&[u8])>;

pub struct Channel(Rc<Port>);

struct Port {
    tab: Rc<Tab>,
    on_message: OnMessage,
    latest_ms: Cell<i64>,
}

#[derive(Default)]
struct Ports(RefCell<Vec<Weak<Port>>>);

impl Channel {
    /// The device has one store, so it has one channel.
    pub fn open(_database: &str, on_message: OnMessage) -> Self {
        let port = Rc::new(Port {
            tab: tab(),
            on_message,
            latest_ms: Cell::new(0),
        });
        let ports = device().shared::<Ports>();
        ports.0.borrow_mut().retain(|port| port.strong_count() > 0);
        ports.0.borrow_mut().push(Rc::downgrade(&port));
        Self(port)
    }

    pub fn post(&self, bytes: &[u8]) {
        let (device, bytes) = (device(), Rc::<[u8]>::from(bytes));
        trace(Some(&self.0.tab), || {
            format!("posts {}", bytes.escape_ascii())
        });
        let ports = device.shared::<Ports>().0.borrow().clone();
        for port in ports.iter().filter_map(Weak::upgrade) {
            if self.0.tab.is_dead()
                || Rc::ptr_eq(&port, &self.0)
                || device.strikes("lost message", |faults| faults.lost_message)
            {
                continue;
            }
            let now_ms = device.steady_ms.get();
            let arrival_ms = now_ms + device.random.borrow_mut().i64(0..6);
            port.latest_ms.update(|latest_ms| latest_ms.max(arrival_ms));
            let (open, bytes) = (Rc::downgrade(&port), bytes.clone());
            let deliver = move || {
                open.upgrade()
                    .iter()
                    .for_each(|port| (port.on_message)(&bytes))
            };
            device.after(
                port.latest_ms.get() - now_ms,
                Some(&port.tab),
                Box::new(deliver),
            );
        }
    }
}
