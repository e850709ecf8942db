//! Tabs on the simulated platform, with no faults.

use std::cell::Cell;
use std::rc::Rc;

use counterfoil::platform::control::{self, Tab};
use counterfoil::platform::store::Source;
use counterfoil::platform::{task, time};
use counterfoil::runtime::{self, Handle, Settings};

/// Gives tabs that have each opened the store of a new device.
pub fn open_tabs<const COUNT: usize>() -> [(Rc<Tab>, Rc<Handle>); COUNT] {
    control::reset(1, true);
    std::array::from_fn(|id| {
        let tab = control::new_tab(id as u64, true);
        let handle = finish(&tab, runtime::open(Source, Settings::default(), None));
        (tab, handle.unwrap())
    })
}

/// Runs every tab's events until `future` has ended in this one.
pub fn finish<T: 'static>(tab: &Rc<Tab>, future: impl Future<Output = T> + 'static) -> T {
    let output = Rc::new(Cell::new(None));
    let filled = output.clone();
    tab.run(|| task::spawn(async move { filled.set(Some(future.await)) }));
    let deadline_ms = time::deadline_ms(3_600_000);
    loop {
        match output.take() {
            Some(output) => return output,
            None => assert!(control::step(deadline_ms), "it never ends"),
        }
    }
}

pub fn kill(tabs: &[(Rc<Tab>, Rc<Handle>)]) {
    tabs.iter().for_each(|(tab, _)| tab.kill());
}
