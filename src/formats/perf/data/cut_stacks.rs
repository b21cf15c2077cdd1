//! Keeping account of the stacks that unwinding could not finish.

use std::collections::BTreeMap;

use super::objects::{Objects, RegionId};
use crate::message::{Message, Setting, message};

/// Fewer cut stacks than this, in percent, are not worth a note.
const NOTEWORTHY_PERCENT: u64 = 1;

#[derive(Default)]
pub struct CutStacks {
    /// All the stacks that were unwound, cut or not.
    pub unwound: u64,
    pub by_copy: u64,
    /// By the file that was wanted.
    pub by_file: BTreeMap<RegionId, u64>,
}

impl CutStacks {
    /// Their share and the cure, if there are enough of them.
    pub fn note(&self, objects: &Objects) -> Option<Message> {
        let percent = |count: u64| {
            Some(count * 100 / self.unwound.max(1)).filter(|&it| it >= NOTEWORTHY_PERCENT)
        };
        let of_copy = percent(self.by_copy).map(|share| {
            message![format!("{share}% end where the copy of the stack does; record with `--call-graph dwarf,65528`")]
        });
        let worst =
            self.by_file.iter().max_by_key(|(_, count)| **count).map(|(&id, _)| objects.path(id));
        let of_files = percent(self.by_file.values().sum()).zip(worst).map(|(share, path)| {
            let cause = format!("{share}% end for want of unwind tables, mostly those of {path}");
            message![cause, "; pass the binary itself with ", Setting::Symbols]
        });
        let causes = of_copy
            .into_iter()
            .chain(of_files)
            .reduce(|first, second| message![first, ". Another ", second])?;
        Some(message![
            "some stacks lack their outer frames, so inclusive costs are too low: ",
            causes
        ])
    }
}
