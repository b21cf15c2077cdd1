//! Reading the mapping files once, and applying them to sets of symbols.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::bindings::Bindings;
use super::files::MappingFiles;
use super::javascript::Scripts;
use super::julia;
use super::name::{self, Names};
use super::naming::{self, Demangled};
use super::nim::lines::{self as nim_lines, Corrections};
use super::paths;
use super::programs::{Programs, SymbolOrigin};
use super::rules::Rules;
use super::source_files::SourceFiles;
use super::subject::Context;
use super::translators;
use crate::error::Result;
use crate::model::Remarks;
use crate::model::{FunctionId, Metadata, Symbols, TextId, Texts};
use crate::options::MapOptions;

/// All that is known apart from the symbols to be mapped.
pub struct Mapper {
    /// With the path prefixes of the mapping files after the user's own.
    options: MapOptions,
    files: MappingFiles,
    scripts: Scripts,
    sources: SourceFiles,
    /// The mapping files that were applied, or reported as unfit.
    accounted_for: Vec<PathBuf>,
}

/// What is to become of one set of symbols.
pub struct Mapped<'a> {
    pub names: Names,
    pub bindings: Bindings<'a>,
    pub corrections: Corrections,
    pub rules: &'a [Rules],
    pub options: &'a MapOptions,
    pub scripts: &'a mut Scripts,
}

impl Mapper {
    pub fn new(options: &MapOptions, remarks: &mut Remarks) -> Result<Self> {
        let mut files = MappingFiles::read(&options.maps, remarks)?;
        let mut options = options.clone();
        options.path_prefixes.extend(files.rules.iter().flat_map(|rules| rules.prefixes.clone()));
        let scripts = Scripts::new(std::mem::take(&mut files.script_maps));
        Ok(Self {
            options,
            files,
            scripts,
            sources: SourceFiles::default(),
            accounted_for: Vec::new(),
        })
    }

    pub fn map(
        &mut self,
        symbols: &Symbols,
        origin: SymbolOrigin,
        remarks: &mut Remarks,
    ) -> Result<Mapped<'_>> {
        naming::while_demangling(symbols, |demangled| {
            self.map_with(symbols, demangled, origin, remarks)
        })
    }

    fn map_with(
        &mut self,
        symbols: &Symbols,
        demangled: Demangled,
        origin: SymbolOrigin,
        remarks: &mut Remarks,
    ) -> Result<Mapped<'_>> {
        let Self { options, files, scripts, sources, accounted_for } = self;
        let programs = Programs::survey(symbols, origin);
        files.discover(symbols, &programs, options, remarks)?;
        sources.anchor(&mut files.builds, symbols);
        julia::find_sources(symbols, options, sources);
        scripts.resolve(symbols, options, sources, remarks);

        let lines = &OnceCell::new();
        let bindings = Bindings::new(&files.builds, symbols, &programs, lines, remarks);
        bindings.accepted.iter().for_each(|build| remarks.mark_used(&build.path));
        let judged = bindings.accepted.iter().chain(&bindings.rejected);
        accounted_for.extend(judged.flat_map(|build| &build.units).map(|unit| unit.path.clone()));

        let rules = &files.rules;
        let context = Context { symbols, programs: &programs, bindings: &bindings, options, lines };
        let mut names = context.names(demangled, rules, scripts, sources);
        if origin == SymbolOrigin::Profile && bindings.rejected.is_empty() {
            translators::advise(symbols, &names, remarks);
        }
        name::qualify(&mut names, (origin == SymbolOrigin::Profile).then_some(symbols));
        let corrections = nim_lines::corrections(&context, &names);
        Ok(Mapped { names, bindings, corrections, rules, options, scripts })
    }

    pub fn describe_sources(&self, metadata: &mut Metadata) {
        self.scripts.describe_sources(metadata, &self.options);
    }

    /// Warns of each path that the user named in vain. Returns the source files that were found
    /// elsewhere than at their recorded paths.
    pub fn finish(self, remarks: &mut Remarks) -> Vec<(String, PathBuf)> {
        let rules = self.files.rules.iter().filter(|it| it.is_used()).map(|it| &*it.path);
        let applied: Vec<&Path> = rules.collect();
        applied.iter().for_each(|path| remarks.mark_used(path));
        let others = self.accounted_for.iter().map(PathBuf::as_path);
        let others = others.chain(self.scripts.accounted_for()).chain(self.sources.found());
        let used: Vec<_> = others.chain(applied).collect();
        for named in &self.options.maps {
            let absolute = paths::absolute(named);
            if !used.iter().any(|path| path.starts_with(named) || path.starts_with(&absolute)) {
                let path = named.display();
                let text = format!("{path} is not used: it describes no function of the input");
                remarks.warn_unused(named, text);
            }
        }
        self.sources.into_copies(&self.options).collect()
    }
}

impl<'a> Mapped<'a> {
    /// The source file and line of a generated line in a function.
    pub fn origin(
        &self,
        function: FunctionId,
        file: TextId,
        line: u32,
        texts: &Texts,
    ) -> Option<(&'a str, u32)> {
        let by_rule = self.rules.iter().find_map(|rules| rules.origin(&texts[file], line));
        by_rule.or_else(|| {
            let unit = *self.bindings.line_tables.get(&(function, file))?;
            unit.origin(line).map(|spot| (&*unit.files[spot.file as usize], spot.line))
        })
    }
}
