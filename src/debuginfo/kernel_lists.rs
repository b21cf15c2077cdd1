//! The lists of a kernel's symbols that this machine has.

use std::iter::once_with;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::kernel::{KALLSYMS, RunningKernel};
use super::search::{Search, perf_cache_entry, same_build};
use super::symbol_list::SymbolList;

/// Those of one build.
pub struct KernelLists {
    search: Arc<Search>,
    build_id: String,
    saved: OnceLock<Option<Arc<SymbolList>>>,
    running: OnceLock<Option<Arc<SymbolList>>>,
}

impl KernelLists {
    pub(super) fn new(search: Arc<Search>, build_id: &str) -> Self {
        let (saved, running) = Default::default();
        Self { search, build_id: build_id.to_owned(), saved, running }
    }

    /// Each is read when it is reached. The kernel is slow to write its own, so that comes last.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<SymbolList>> {
        let saved = || self.saved.get_or_init(|| self.read_saved().map(Arc::new));
        let running = || self.running.get_or_init(|| self.read_running().map(Arc::new));
        once_with(saved).flatten().chain(once_with(running).flatten())
    }

    /// The list that perf saved, perhaps in an earlier boot.
    fn read_saved(&self) -> Option<SymbolList> {
        let mut archived = self.search.archived.iter();
        match archived
            .find(|it| it.path.ends_with("kallsyms") && same_build(it.build_id(), &self.build_id))
        {
            Some(member) => SymbolList::parse(&member.path, &member.bytes),
            None => SymbolList::read(&perf_cache_entry(&self.build_id)?.join("kallsyms")),
        }
    }

    fn read_running(&self) -> Option<SymbolList> {
        RunningKernel::build_id().filter(|id| same_build(id, &self.build_id))?;
        SymbolList::read(Path::new(KALLSYMS))
    }
}
