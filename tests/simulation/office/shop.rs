//! The series and the chain that every till's app defines.

use std::rc::Rc;

use counterfoil::engine::chain::{Chain, ChainOptions, Link, Linker};
use counterfoil::engine::series::{Series, SeriesOptions};
use counterfoil::engine::{Opaque, Ruling, View};
use counterfoil::platform::zones::HostLocale;

use super::till::DEVICE_FIELD;

pub const BY_DEVICE: usize = 0;
pub const CHAINED: usize = 1;
pub const RANGED: usize = 2;
/// The ledger from before the tills, of which any till may import any rows.
pub const IMPORTED: usize = 3;

#[derive(Clone)]
pub struct Shop {
    pub series: [Rc<Series>; 4],
    pub chain: Rc<Chain>,
}

/// A link's value is its `seq`.
struct Counting;

impl Shop {
    pub fn new() -> Self {
        let by = || vec![DEVICE_FIELD.to_string()];
        let options = ChainOptions {
            by: by(),
            voids: true,
        };
        let chain = Rc::new(Chain::new("fiscal".into(), options, Box::new(Counting)).unwrap());
        let define = |index: usize| {
            let name = ["D", "C", "R", "I"][index];
            let (by, format) = match index {
                BY_DEVICE | CHAINED => (by(), format!("{name}-{{{DEVICE_FIELD}}}-{{n}}")),
                _ => (Vec::new(), format!("{name}-{{n}}")),
            };
            let options = SeriesOptions {
                by,
                format: Some(format),
                ranges: index == RANGED,
                ..SeriesOptions::default()
            };
            let mut series = Series::new(name.into(), options, &HostLocale).unwrap();
            if index == CHAINED {
                series.join(chain.clone()).unwrap();
            }
            Rc::new(series)
        };
        let series = std::array::from_fn(define);
        Self { series, chain }
    }
}

impl Linker for Counting {
    fn link(&self, _: &mut View, entry: &Link, _: Option<&Link>) -> Ruling<Option<Opaque>> {
        Ok(Some(Rc::new(entry.seq as u64)))
    }

    fn is_same(&self, _: &Option<Opaque>, _: &Option<Opaque>) -> bool {
        unreachable!("no till verifies or seeds its chain");
    }

    fn bundle(&self, values: &[&Option<Opaque>]) -> Opaque {
        Rc::new([values[0].clone(), values[1].clone()])
    }

    fn unbundle(&self, bundle: &Option<Opaque>, index: u32) -> Option<Opaque> {
        bundle.as_ref()?.downcast_ref::<[Option<Opaque>; 2]>()?[index as usize].clone()
    }

    fn payload(&self, _: &Link) -> Opaque {
        unreachable!("no till enqueues a link");
    }
}
