//! Runs `series.import`. The engine's `Importer` names each step (a read, a write or a comparison of
//! Blobs), and this module carries it out and hands back the result.

use crate::engine::series::{ImportTask, Imported, Importer};
use crate::engine::store::cohort::{Reply, Rule};
use crate::engine::{Error, Ruling, View};
use crate::platform::time::now_ms;
use crate::platform::zones::HostLocale;
use crate::runtime::commit::{Access, Call, Committer, Operation};

const NAME: &str = "series.import";

/// One chunk of an import's rows. Its reply is the number of new documents.
pub struct WriteRows(Rule);

impl Operation for WriteRows {
    type Reply = i64;

    fn decide(&self, view: &mut View) -> Ruling<i64> {
        Ok(self.0(view)?.downcast().map_or(0, |count| *count))
    }
}

pub async fn import(
    committer: &Committer,
    mut importer: Box<Importer>,
    compare_blobs: impl AsyncFn(),
) -> Result<Imported, Error> {
    let mut reply: Result<Reply, Error> = Ok(Box::new(()));
    loop {
        reply = match importer.resume(reply, now_ms(), &HostLocale) {
            ImportTask::Read(rule) => {
                committer
                    .run(Call::new(NAME, Access::Read, move |view| rule(view)))
                    .await
            }
            ImportTask::Write(rules) => {
                let call = Call::in_chunks(NAME, rules.into_iter().map(WriteRows));
                committer
                    .run(call)
                    .await
                    .map(|replies| Box::new(replies) as Reply)
            }
            ImportTask::CompareBlobs => {
                compare_blobs().await;
                Ok(Box::new(()))
            }
            ImportTask::Done(outcome) => return outcome,
        };
    }
}
