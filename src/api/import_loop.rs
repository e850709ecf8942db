//! Does what an import asks for, until it is done.

use std::rc::Rc;

use crate::engine::Error;
use crate::engine::batch::Reply;
use crate::engine::numbering::{ImportTask, Imported, Importer};
use crate::host::time::now_ms;
use crate::host::zones::HostLocale;
use crate::runtime::{Access, Call, Db};

const NAME: &str = "series.import";

pub async fn run_import(
    db: &Rc<Db>,
    mut importer: Importer,
    compare_blobs: impl AsyncFn(),
) -> Result<Imported, Error> {
    let mut reply: Result<Reply, Error> = Ok(Box::new(()));
    loop {
        reply = match importer.resume(reply, now_ms(), &HostLocale) {
            ImportTask::Read(rule) => {
                let call = Call::new(NAME, Access::Read, move |tx| rule(tx));
                db.run(call, None).await
            }
            ImportTask::Write(steps) => {
                let replies = db.run(Call::in_steps(NAME, steps), None).await;
                replies.map(|replies| Box::new(replies) as Reply)
            }
            ImportTask::CompareBlobs => {
                compare_blobs().await;
                Ok(Box::new(()))
            }
            ImportTask::Done(outcome) => return outcome,
        };
    }
}
