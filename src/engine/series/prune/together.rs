//! Prunes several short counters with one read and one write. A series with a counter for each day or
//! each customer would otherwise pay a commit for every few documents.

use super::{Picked, PruneProgress, Pruner, Stage};
use crate::engine::series::records::Address;
use crate::engine::store::view::try_all;
use crate::engine::{Ruling, Scan, View};

impl Pruner {
    /// Picks from the first counter that the look `ahead` finds, and from any short ones that follow it.
    pub(super) fn pick_ahead(&self, view: &mut View, ahead: &Scan) -> Ruling<PruneProgress> {
        let keys = view.scan(ahead.clone())?;
        let addresses = keys.iter().map(|hit| Address::of(&hit.key));
        let mut firsts = addresses.collect::<Result<Vec<_>, _>>()?;
        firsts.dedup_by(|later, first| later.place == first.place);
        let places: Vec<_> = firsts.iter().map(|first| first.place.clone()).collect();
        firsts.truncate((self.series.read_short_counters(view, ahead, &places)?).max(1));

        let mut each = try_all(firsts.iter().map(|first| self.pick(view, first)))?;
        // Pruning goes on from the last counter that is kept here, so the ones after it are read again.
        if let Some(index) = each.iter().position(|one| one.stage.has_more_to_pick()) {
            each.truncate(index + 1);
        }
        if let Some(index) = (each.iter()).rposition(|one| matches!(one.stage, Stage::Dropping(_)))
        {
            each.truncate(index + 1);
        }
        Ok(self.join(each))
    }

    pub(super) fn drop_all(&self, view: &mut View, picks: &[Picked]) -> Ruling<PruneProgress> {
        let each = try_all(picks.iter().map(|picked| self.drop_picked(view, picked)))?;
        Ok(self.join(each))
    }

    /// Adds up the progress in consecutive counters. The next stage is to drop all that they picked, or
    /// else to go on from the last of them.
    fn join(&self, each: Vec<PruneProgress>) -> PruneProgress {
        let (mut all, mut picks) = (self.progress(Stage::Done), Vec::new());
        let shortest = each.iter().map(|one| one.read_length).min();
        all.read_length = shortest.unwrap_or(self.read_length);
        for mut one in each {
            all.pruned += one.pruned;
            all.unreadable.append(&mut one.unreadable);
            match one.stage {
                Stage::Dropping(mut picked) => picks.append(&mut picked),
                stage => all.stage = stage,
            }
        }
        if !picks.is_empty() {
            all.stage = Stage::Dropping(picks);
        }
        all
    }
}

impl Stage {
    /// Whether the counter that this stage is at has documents that have yet to be read.
    fn has_more_to_pick(&self) -> bool {
        match self {
            Self::Picking(_) => true,
            Self::Dropping(picks) => picks.iter().any(|picked| picked.next.is_some()),
            Self::Seeking(_) | Self::Done => false,
        }
    }
}
