//! Backups in portions, while the other calls go on.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::backup::{Backup, Copied};
use counterfoil::engine::store::codec::{Codec, Reader};
use counterfoil::engine::store::header;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::store::stamp::Stamp;
use counterfoil::engine::{Error, Key};
use counterfoil::platform::control;
use counterfoil::runtime::commit::{Access, Call};
use counterfoil::runtime::{self, Handle};

use crate::app::{App, any_of, sleep};
use crate::world::World;

type Records = BTreeMap<Key, Stored>;

const CHECKSUM_BYTES: usize = 4;

/// Makes the calls that `counterfoil/backup` makes for a large store.
pub fn back_up(app: &Rc<App>) {
    app.call("back up".into(), async |app, handle| {
        let Ok(backup) = runtime::begin_backup(&handle).await else {
            return;
        };
        _ = read_to_end(&app, &handle, backup.clone()).await;
        runtime::end_backup(&handle, Rc::new(backup)).await;
    });
}

async fn read_to_end(app: &Rc<App>, handle: &Handle, mut backup: Backup) -> Result<(), Error> {
    let (mut copied, mut is_contended) = (Vec::new(), false);
    loop {
        let read = Call::new("backup.read", Access::Scan, move |view| {
            let portion = backup.read(view)?;
            let stored = portion.next.is_none().then(control::records);
            Ok((portion, stored.unwrap_or_default()))
        });
        let (portion, stored) = handle.committer.run(read).await?;
        copied.extend(portion.records);
        is_contended |= portion.is_contended;
        let Some(next) = portion.next else {
            app.report(move |world| {
                world.doing = "comparing a backup with the store at its last read".into();
                assert_same(copied, stored);
                world.count("backup made beside writes", is_contended.into());
            });
            return Ok(());
        };
        backup = next;
        sleep(any_of(&[0, 5, 50, 300])).await;
    }
}

fn assert_same(copied: Vec<Copied>, mut stored: Records) {
    let mut latest = BTreeMap::new();
    latest.extend(copied);
    assert!(latest.remove(header::key()).is_some(), "it has no header");
    for (key, copy) in latest {
        let (copy, original) = match (copy, stored.remove(&key)) {
            (Some(copy), Some(original)) => (copy, original),
            (None, None) => continue,
            _ => panic!("{key} is in only one of them"),
        };
        let mut reader = Reader::new(&original.bytes[..original.bytes.len() - CHECKSUM_BYTES]);
        Vec::<Stamp>::read(&mut reader);
        assert_eq!(reader.rest(), Some(&copy.bytes[..]), "{key}");
        let identity =
            |stored: &Stored| stored.value.as_ref().map(|it| Rc::as_ptr(it).cast::<()>());
        assert_eq!(identity(&copy), identity(&original), "the value of {key}");
    }
    let own_kinds = [
        kind::BALLAST,
        kind::HEAD,
        kind::JOURNAL,
        kind::SIGN_OUT,
        kind::FAREWELL,
    ];
    for key in stored.keys() {
        assert!(own_kinds.contains(&&*kind_of(key)), "it lacks {key}");
    }
}

/// However a backup ended, its journal must go once its session has.
pub fn assert_no_journal(world: &mut World) {
    world.doing = "looking for a journal that a backup left behind".into();
    for key in control::records().keys() {
        assert_ne!(kind_of(key), kind::JOURNAL, "{key} is still stored");
    }
}

pub fn kind_of(key: &Key) -> String {
    key.parts()[0].to_string()
}
