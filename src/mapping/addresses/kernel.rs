//! The symbols of the kernel and its modules, which KASLR loads at other addresses in each boot.

use std::sync::Arc;

use super::subject::ObjectQueries;
use super::symbol_source::{Layout, Names, PAGE_MASK, SymbolSource};
use crate::debuginfo::{Binaries, Binary, KernelLists, SymbolList};
use crate::model::Mapping;
use crate::paths::{KERNEL, object_name};

/// What is known of the kernel that a profile was recorded on.
pub struct Kernel<'a> {
    binaries: &'a Binaries,
    /// The symbol that the kernel's mapping gives the address of.
    reference: &'a str,
    mapping: Option<Mapping>,
    supplied: Option<Arc<SymbolList>>,
    found: Arc<KernelLists>,
}

impl<'a> Kernel<'a> {
    pub fn new(
        binaries: &'a Binaries,
        subjects: &[ObjectQueries<'a>],
        lists: &[Arc<SymbolList>],
    ) -> Self {
        let core = subjects.iter().filter(|subject| subject.path == KERNEL);
        let core = core.max_by_key(|subject| subject.sampled_mapping().is_some());
        let mapping = core.and_then(ObjectQueries::sampled_mapping);
        let named = core.zip(mapping).map(|(core, it)| &core.symbols.texts[it.relocation_symbol]);
        let mut kernel = Self {
            binaries,
            reference: named.filter(|name| !name.is_empty()).unwrap_or("_text"),
            mapping,
            supplied: None,
            found: binaries.kernel_lists(core.map_or("", |core| core.build_id)),
        };
        kernel.supplied =
            lists.iter().find(|list| list.is_of_kernel() && kernel.fits(list)).cloned();
        kernel
    }

    /// Whether an object is the kernel or one of its modules, and its path alone cannot name it.
    pub fn owns(subject: &ObjectQueries) -> bool {
        subject.path == KERNEL || subject.kind.is_kernel() && subject.sampled_mapping().is_some()
    }

    pub fn source(&self, subject: &ObjectQueries) -> Option<SymbolSource> {
        if subject.path != KERNEL {
            return self.module(subject);
        }
        let from_image = |image: Arc<Binary>| {
            let reference = image.functions().named(self.reference.as_bytes())?.address;
            Some(SymbolSource { names: Names::Binary(image), layout: Layout::Kernel { reference } })
        };
        let from_list = |list: &Arc<SymbolList>| {
            let layout = Layout::Kernel { reference: list.landmark(self.reference)? };
            Some(SymbolSource { names: Names::List(list.clone(), String::new()), layout })
        };
        let needs_names = subject.queries.iter().any(|query| query.name.is_none());
        let image = self.binaries.trusted("vmlinux", subject.build_id);
        image
            .and_then(from_image)
            .or_else(|| needs_names.then(|| self.lists().find_map(from_list))?)
    }

    /// A module's own file, or the kernel's list if it is of the same boot.
    fn module(&self, subject: &ObjectQueries) -> Option<SymbolSource> {
        if let Some(file) = self.binaries.trusted(subject.path, subject.build_id) {
            return Some(SymbolSource { names: Names::Binary(file), layout: Layout::From(0) });
        }
        let name = object_name(subject.path).trim_matches(['[', ']']);
        let name = name.split(".ko").next().unwrap_or(name).replace('-', "_");
        let mapping = subject.sampled_mapping()?;
        let has_it_there = |list: &&Arc<SymbolList>| {
            let same_boot =
                |kernel: Mapping| list.landmark(self.reference) == Some(kernel.file_offset);
            let first = list.functions(&name).first_and_last().map(|(first, _)| first & !PAGE_MASK);
            self.mapping.is_none_or(same_boot) && first == Some(mapping.start)
        };
        let list = self.lists().find(has_it_there)?.clone();
        Some(SymbolSource { names: Names::List(list, name), layout: Layout::From(mapping.start) })
    }

    /// The lists of this build, each read when it is reached.
    fn lists(&self) -> impl Iterator<Item = &Arc<SymbolList>> {
        self.supplied.iter().chain(self.found.iter())
    }

    /// perf ends the kernel's mapping at one of two symbols, where it can. Another build has them
    /// at other distances from the start.
    fn fits(&self, list: &SymbolList) -> bool {
        let Some(mapping) = self.mapping.filter(|it| it.start != 0 && it.end != u64::MAX) else {
            return true;
        };
        let len_to = |end| list.landmark(end)?.checked_sub(list.landmark(self.reference)?);
        let lens = ["_etext", "_edata"].map(len_to);
        lens == [None, None] || lens.contains(&mapping.end.checked_sub(mapping.file_offset))
    }
}
