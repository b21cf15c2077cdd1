//! Choosing where an object's names come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kernel::Kernel;
use super::mapped_file::{Doubt, MappedFiles, fits_closely};
use super::proof::{Belief, Verdict, verdict};
use super::subject::{ObjectQueries, Query};
use super::symbol_source::{Layout, Names, SymbolSource};
use super::unused::UnusedFiles;
use crate::debuginfo::{Absent, Binaries, Binary, Found, SymbolList};
use crate::error::Result;
use crate::model::{
    Address, FunctionKind, ObjectId, ObjectKind, Placeholder, Profile, Remarks,
    is_allocator_library,
};
use crate::paths::KERNEL;

/// What was found for an object.
pub enum Outcome {
    Used(SymbolSource),
    /// It is the very file that a memory map names.
    Mapped(Arc<Binary>, SymbolSource),
    /// This file may not be the one that a memory map names.
    Doubted(PathBuf, Doubt),
    /// This file is not the one that was recorded.
    Wrong(PathBuf),
    /// Nothing shows that the file at the object's path is the one that was recorded.
    Unproved,
    /// That file's symbols contradict the profile.
    Different,
    Missing,
}

impl Outcome {
    pub fn source(&self) -> Option<&SymbolSource> {
        if let Self::Used(source) | Self::Mapped(_, source) = self { Some(source) } else { None }
    }
}

pub struct Chooser<'a> {
    binaries: &'a Binaries,
    lists: Vec<Arc<SymbolList>>,
    kernel: Kernel<'a>,
    mapped_files: MappedFiles<'a>,
    /// Frames in an allocator's library are about to be dropped, and need no names.
    drops_allocators: bool,
    /// The profile's only object that is no library, which a file of another name may be meant for.
    program: Option<ObjectId>,
}

impl<'a> Chooser<'a> {
    /// Fails if an argument of `--symbols` is of no known kind.
    pub fn new(
        binaries: &'a Binaries,
        profile: &'a Profile,
        subjects: &[ObjectQueries<'a>],
    ) -> Result<Self> {
        let paths = subjects.iter().map(|subject| subject.path);
        let lists: Vec<_> = binaries.symbol_lists(paths)?.into_iter().map(Arc::new).collect();
        let is_program = |subject: &&ObjectQueries| {
            (subject.kind == ObjectKind::Program || subjects.len() == 1) && !Kernel::owns(subject)
        };
        let program = match subjects.iter().filter(is_program).collect::<Vec<_>>()[..] {
            [only] => Some(only.object),
            _ => None,
        };
        Ok(Self {
            binaries,
            kernel: Kernel::new(binaries, subjects, &lists),
            mapped_files: MappedFiles::new(binaries, &profile.metadata),
            drops_allocators: profile.heap_profiler.is_some(),
            lists,
            program,
        })
    }

    /// Whether there is enough to read for threads to pay.
    pub fn is_heavy(&self, subjects: &[ObjectQueries]) -> bool {
        let has_binary = |it: &&ObjectQueries| self.binaries.find(it.path, it.build_id).is_ok();
        subjects.iter().filter(has_binary).count() > 1
    }

    pub fn choose(&self, subject: &ObjectQueries) -> Outcome {
        if Kernel::owns(subject) {
            let unfit = self.lists.iter().find(|list| list.is_of_kernel());
            return match (self.kernel.source(subject), unfit) {
                (Some(source), _) => trusted(source, subject),
                (None, Some(list)) if subject.path == KERNEL && lacks_names(subject) => {
                    Outcome::Wrong(list.path.clone())
                }
                (None, _) => Outcome::Missing,
            };
        }
        let fallback = match self.binaries.find(subject.path, subject.build_id) {
            Ok(Found::Proved(binary)) => return Outcome::Used(SymbolSource::binary(binary)),
            Ok(Found::Supplied(binary)) => return trusted(SymbolSource::binary(binary), subject),
            _ if let Some(outcome) = self.mapped_file(subject) => outcome,
            Ok(Found::Unproved(binary)) => unproved(binary, subject),
            Err(Absent::Rebuilt(path)) => Outcome::Wrong(path),
            Err(Absent::Missing) => Outcome::Missing,
        };
        match (self.renamed_binary(subject), self.list(subject)) {
            (Some(source), _) => Outcome::Used(source),
            (_, Some(source)) if fallback.source().is_none() => trusted(source, subject),
            _ => fallback,
        }
    }

    /// What a memory map proves. Nothing where only names could tell.
    fn mapped_file(&self, subject: &ObjectQueries) -> Option<Outcome> {
        if !self.mapped_files.has(subject) {
            return None;
        }
        match self.mapped_files.find(subject)? {
            Ok(binary) => Some(Outcome::Mapped(binary.clone(), SymbolSource::binary(binary))),
            Err((path, doubt)) => lacks_names(subject).then_some(Outcome::Doubted(path, doubt)),
        }
    }

    /// A binary that the user named, under another name than the object's.
    fn renamed_binary(&self, subject: &ObjectQueries) -> Option<SymbolSource> {
        if !subject.build_id.is_empty() {
            return None;
        }
        let named = self.binaries.named();
        let is_meant = |binary: &Binary| {
            let fits = |query: &Query| match query.frame.address {
                Address::Mapped { mapping, .. } => {
                    let it = subject.symbols.mappings[mapping];
                    binary.has_code_at(it.file_offset, it.end.wrapping_sub(it.start))
                }
                _ => true,
            };
            named.len() == 1
                && self.program == Some(subject.object)
                && !binary.is_library()
                && subject.queries.iter().all(fits)
        };
        named.iter().find_map(|binary| {
            let source = SymbolSource::binary(binary.clone());
            match verdict(&source, subject) {
                Verdict::Agrees => Some(source),
                Verdict::NoEvidence => is_meant(binary).then_some(source),
                Verdict::Contradicts => None,
            }
        })
    }

    /// The list that is named after the object, or for the program, the only one.
    fn list(&self, subject: &ObjectQueries) -> Option<SymbolSource> {
        let lists = || self.lists.iter().filter(|list| !list.is_of_kernel());
        let is_sole = self.program == Some(subject.object) && lists().count() == 1;
        let list = lists()
            .find(|list| list.is_named_after(subject.path) || is_sole && !is_of_library(list))?;
        Some(SymbolSource {
            names: Names::List(Arc::clone(list), String::new()),
            layout: Layout::File,
        })
    }

    pub fn report(&self, subjects: &[ObjectQueries], outcomes: &[Outcome]) -> Remarks {
        let (mut report, mut remarks) = (UnusedFiles::default(), Remarks::default());
        for (subject, outcome) in subjects.iter().zip(outcomes) {
            match outcome {
                _ if self.drops_allocators && is_allocator_library(subject.path) => {}
                Outcome::Mapped(..) => {}
                Outcome::Doubted(path, doubt) => {
                    report.doubted.entry(*doubt).or_default().push(path.clone())
                }
                Outcome::Used(source) => {
                    if self.mapped_files.has(subject) && !fits_closely(source, subject) {
                        report.misfitting.push(source.path().to_owned());
                    }
                    let other = self.binaries.other_build(subject.path, subject.build_id);
                    report.replaced.extend(other.map(|other| (other, source.path().to_owned())));
                }
                Outcome::Wrong(path) => report.wrong.push(path.clone()),
                Outcome::Different if !lacks_names(subject) => {
                    report.different.push(subject.path.into())
                }
                Outcome::Unproved | Outcome::Different if lacks_names(subject) => {
                    report.unproved.push(subject.path.into())
                }
                Outcome::Missing if lacks_names(subject) => {
                    report.missing.push(subject.path.into())
                }
                Outcome::Unproved | Outcome::Different | Outcome::Missing => {}
            }
        }
        let used: Vec<_> = outcomes.iter().filter_map(Outcome::source).collect();
        used.iter().for_each(|source| remarks.mark_used(source.path()));
        report.unused.extend(self.unused(&used).map(Path::to_owned));
        report.tell(&mut remarks);
        remarks
    }

    /// The binaries and lists that the user named to no effect.
    fn unused(&self, used: &[&SymbolSource]) -> impl Iterator<Item = &Path> {
        let is_used = |path: &Path, build_id: &str| {
            used.iter().any(|source| match &source.names {
                Names::Binary(it) if !build_id.is_empty() => it.build_id() == build_id,
                _ => source.path() == path,
            })
        };
        // Split DWARF has no segments, and serves a binary.
        let binaries = self.binaries.named().iter().filter(|it| !it.segments().is_empty());
        let binaries = binaries.map(|binary| (binary.path(), binary.build_id()));
        let files = binaries.chain(self.lists.iter().map(|list| (&*list.path, "")));
        files.filter(move |(path, build_id)| !is_used(path, build_id)).map(|(path, _)| path)
    }
}

/// Whether a list is called `libm.so.6`, or that with an extension.
fn is_of_library(list: &SymbolList) -> bool {
    let mut names = [list.path.file_name(), list.path.file_stem()].into_iter().flatten();
    names.any(|name| ObjectKind::of_path(&name.to_string_lossy()) == ObjectKind::Library)
}

/// A source that the user named is used unless the profile contradicts it.
fn trusted(source: SymbolSource, subject: &ObjectQueries) -> Outcome {
    match verdict(&source, subject).belief(false) {
        Belief::Believed => Outcome::Used(source),
        Belief::Contradicted | Belief::Unproved => Outcome::Wrong(source.path().to_owned()),
    }
}

/// A binary that was merely found is used only if the profile's names prove it.
fn unproved(binary: Arc<Binary>, subject: &ObjectQueries) -> Outcome {
    // Whoever wrote the profile has read the symbols, so only DWARF could add to them.
    if !binary.has_dwarf() {
        return Outcome::Unproved;
    }
    let source = SymbolSource::binary(binary);
    // Addresses that were only guessed to be offsets in the file are no evidence against it.
    let is_guessed = subject.sampled_mapping().is_some_and(|mapping| mapping.is_stand_in());
    match verdict(&source, subject).belief(true) {
        Belief::Believed => Outcome::Used(source),
        Belief::Contradicted if is_guessed => Outcome::Unproved,
        Belief::Contradicted => Outcome::Different,
        Belief::Unproved => Outcome::Unproved,
    }
}

/// Whether an object's frames are all bare offsets. One that `perf script` could not name is
/// `[object]` instead, and perf has said why.
fn lacks_names(subject: &ObjectQueries) -> bool {
    let is_bare = |query: &Query| {
        matches!(query.kind, FunctionKind::Unresolved(Placeholder::Offset | Placeholder::Address))
    };
    !subject.path.is_empty() && subject.queries.iter().all(is_bare)
}
