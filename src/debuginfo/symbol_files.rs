//! Finding the files that name code and are not binaries: lists of symbols, perf maps and jitdumps.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::binaries::Binaries;
use super::jit::{self, JitCode, is_jit_file, loads_in};
use super::symbol_list::SymbolList;
use crate::error::{ErrorKind, Result};
use crate::io::files::read_regular;
use crate::io::ownership::is_trusted;
use crate::message::{Setting, message};
use crate::paths::{object_name, perf_map_path};

const KNOWN_KINDS: &str = "an ELF file, the .tar.bz2 of `perf archive`, perf-PID.map, jit-PID.dump, or a list \
    of functions with their addresses (nm, System.map, or kallsyms as root reads it)";

impl Binaries {
    /// The lists that `--symbols` names, and those in its folders that are named after one of
    /// these objects or like a kernel's. Fails on an argument that is of no known kind.
    pub fn symbol_lists<'a>(
        &self,
        objects: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<SymbolList>> {
        let objects: HashSet<_> = objects.map(object_name).collect();
        let looks_like_one = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("kallsyms")
                || name.starts_with("System.map")
                || path.file_stem().and_then(OsStr::to_str).is_some_and(|it| objects.contains(it))
        };
        let files = self.search.supplied().iter().filter(|it| it.named || looks_like_one(&it.path));
        let mut lists = Vec::new();
        for file in files.filter(|file| file.build_id().is_none()) {
            if file.named {
                let list = SymbolList::parse(&file.path, file.text()?);
                if list.is_none() && !is_jit_file(&file.path, file.text()?) {
                    let cause = message![Setting::Symbols, " takes ", KNOWN_KINDS];
                    return Err(ErrorKind::UnknownFormat.because(cause).in_file(&file.path));
                }
                lists.extend(list);
            } else {
                lists.extend(SymbolList::read(&file.path));
            }
        }
        Ok(lists)
    }

    /// The code of a process, from the jitdump that it announced and from its perf map. Each is
    /// looked for in `--symbols`, beside the profile, and where it was written. Anyone can write to
    /// `/tmp`, so outside `--symbols` it must be the user's or root's.
    ///
    /// A file of another process with the same id names nothing, since the kernel gives each
    /// process other addresses.
    pub fn jit_code(&self, pid: i32, jitdump: Option<&str>, profile: Option<&Path>) -> JitCode {
        let read = |recorded: &str| {
            let mut paths = self.search.offered_for(recorded);
            let beside = profile.map(|profile| profile.with_file_name(object_name(recorded)));
            let found = beside.into_iter().chain([PathBuf::from(recorded)]);
            paths.extend(found.filter(|path| path.metadata().is_ok_and(|file| is_trusted(&file))));
            paths.iter().find_map(|path| read_regular(path))
        };
        let map = perf_map_path(pid);
        let dumped =
            jitdump.and_then(read).map(|bytes| jit::dump::loads(&bytes)).unwrap_or_default();
        let (object, loads) = match jitdump {
            Some(path) if !dumped.is_empty() => (path.to_owned(), dumped),
            _ => (map.clone(), read(&map).map(|it| jit::perf_map::loads(&it)).unwrap_or_default()),
        };
        // A process in a container calls its files by another id than perf sees.
        if loads.is_empty() {
            self.named_code().in_object(object)
        } else {
            JitCode::new(object, loads)
        }
    }

    /// The code in the perf maps and jitdumps that were themselves arguments of `--symbols`.
    fn named_code(&self) -> &JitCode {
        self.search.named_code.get_or_init(|| {
            let named =
                self.search.supplied().iter().filter(|it| it.named && it.build_id().is_none());
            let texts = named.filter_map(|file| Some((&file.path, file.text().ok()?)));
            let texts = texts.filter(|(path, text)| SymbolList::parse(path, text).is_none());
            let mut loads: Vec<_> = texts.flat_map(|(_, text)| loads_in(text)).collect();
            loads.sort_by_key(|load| load.time);
            let mut code = JitCode::new(String::new(), loads);
            // A perf map has no times, so every process has all of it from the start.
            code.advance(0);
            code
        })
    }
}
