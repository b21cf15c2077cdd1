//! Finding the files that name code and are not binaries: lists of symbols, perf maps and jitdumps.

use std::path::{Path, PathBuf};

use super::binaries::Binaries;
use super::jit::{self, JitCode, is_jit_file, loads_in};
use super::kernel::{KALLSYMS, RunningKernel};
use super::search::{perf_cache_entry, same_build};
use super::symbol_list::{SymbolList, is_named_after};
use crate::error::{ErrorKind, Result};
use crate::io::files::read_regular;
use crate::message::{Setting, message};
use crate::paths::{object_name, perf_map_path};

const KNOWN_KINDS: &str = "an ELF file, perf-PID.map, jit-PID.dump, or a list \
    of functions with their addresses (nm, System.map, or kallsyms as root reads it)";

impl Binaries {
    /// The lists that `--symbols` names, and those in its folders that are named after one of
    /// these objects or like a kernel's. Fails on an argument that is of no known kind.
    pub fn symbol_lists<'a>(
        &self,
        objects: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<Vec<SymbolList>> {
        let mut lists = Vec::new();
        for file in self.search.supplied().iter().filter(|file| file.build_id.is_none()) {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy();
            let looks_like_one = name.starts_with("kallsyms")
                || name.starts_with("System.map")
                || objects.clone().any(|object| is_named_after(&file.path, object));
            match (file.named || looks_like_one).then(|| SymbolList::read(&file.path)).flatten() {
                Some(list) => lists.push(list),
                None if file.named && !is_jit_file(&file.path) => {
                    let cause = message![Setting::Symbols, " takes ", KNOWN_KINDS];
                    return Err(ErrorKind::UnknownFormat.because(cause).in_file(&file.path));
                }
                None => {}
            }
        }
        Ok(lists)
    }

    /// The list that perf saved of this build of the kernel, perhaps in an earlier boot.
    pub fn saved_kallsyms(build_id: &str) -> Option<SymbolList> {
        SymbolList::read(&perf_cache_entry(build_id)?.join("kallsyms"))
    }

    /// The running kernel's list, if it is this build.
    pub fn running_kallsyms(build_id: &str) -> Option<SymbolList> {
        RunningKernel::build_id().filter(|id| same_build(id, build_id))?;
        SymbolList::read(Path::new(KALLSYMS))
    }

    /// The code of a process, from the jitdump that it announced and from its perf map. Each is
    /// looked for in `--symbols`, beside the profile, and where it was written.
    ///
    /// A file of another process with the same id names nothing, since the kernel gives each
    /// process other addresses.
    pub fn jit_code(&self, pid: i32, jitdump: Option<&str>, profile: Option<&Path>) -> JitCode {
        let read = |recorded: &str| {
            let mut paths = self.search.offered_for(recorded);
            paths.extend(profile.map(|profile| profile.with_file_name(object_name(recorded))));
            paths.push(PathBuf::from(recorded));
            paths.iter().find_map(|path| read_regular(path))
        };
        let map = perf_map_path(pid);
        let dumped =
            jitdump.and_then(read).map(|bytes| jit::dump::loads(&bytes)).unwrap_or_default();
        let (object, mut loads) = match jitdump {
            Some(path) if !dumped.is_empty() => (path.to_owned(), dumped),
            _ => (map.clone(), read(&map).map(|it| jit::perf_map::loads(&it)).unwrap_or_default()),
        };
        // A process in a container calls its files by another id than perf sees.
        if loads.is_empty() {
            let named =
                self.search.supplied().iter().filter(|it| it.named && it.build_id.is_none());
            let named = named.filter(|file| SymbolList::read(&file.path).is_none());
            loads = named.flat_map(|file| loads_in(&file.path)).collect();
            loads.sort_by_key(|load| load.time);
        }
        JitCode::new(object, loads)
    }
}
