//! From generated code and mangled symbols back to the user's own names, files and lines.
//!
//! `programs` surveys the symbols, `files` reads the mapping files, `bind` and `fit` tie those to
//! the functions that they provably describe, `languages` names each function, and `edit` or `text`
//! puts the result into a profile or a text.

mod bind;
mod coverage;
mod edit;
mod files;
mod fit;
mod languages;
mod name;
mod paths;
mod programs;
mod sources;
mod text;

use std::path::{Path, PathBuf};

use self::bind::Bindings;
use self::files::{MappingFiles, Rules};
use self::languages::{Context, Scripts};
use self::name::Names;
use self::programs::{Programs, Setting};
use self::sources::Sources;
pub use self::text::rewrite_text;
use crate::error::Result;
use crate::model::{Profile, Symbols};
use crate::notice::Notices;
use crate::options::{MapOptions, Options};

/// Gives a profile's functions and frames their source names, files and lines.
pub fn apply(profile: &mut Profile, options: &Options, notices: &mut Notices) -> Result<()> {
    let mut mapper = Mapper::new(&options.map, notices)?;
    let mapped = mapper.map(&profile.symbols, Setting::Profile, notices)?;
    edit::apply(profile, &mapped, options.write.event.as_deref(), notices)?;
    mapper.report_unused(notices);
    profile.metadata.source_copies.extend(mapper.sources.into_copies(&mapper.options));
    Ok(())
}

/// All that is known apart from the symbols to be mapped.
struct Mapper {
    /// With the path prefixes of the mapping files after the user's own.
    options: MapOptions,
    files: MappingFiles,
    scripts: Scripts,
    sources: Sources,
    /// The mapping files that were applied, or reported as unfit.
    accounted_for: Vec<PathBuf>,
}

/// What is to become of one set of symbols.
struct Mapped<'a> {
    names: Names,
    bindings: Bindings<'a>,
    rules: &'a [Rules],
    options: &'a MapOptions,
    scripts: &'a mut Scripts,
}

impl Mapper {
    fn new(options: &MapOptions, notices: &mut Notices) -> Result<Self> {
        let mut files = MappingFiles::read(&options.maps, notices)?;
        let mut options = options.clone();
        options.path_prefixes.extend(files.rules.iter().flat_map(|rules| rules.prefixes.clone()));
        let scripts = Scripts::new(std::mem::take(&mut files.script_maps));
        Ok(Self { options, files, scripts, sources: Sources::default(), accounted_for: Vec::new() })
    }

    fn map(
        &mut self,
        symbols: &Symbols,
        setting: Setting,
        notices: &mut Notices,
    ) -> Result<Mapped<'_>> {
        let Self { options, files, scripts, sources, accounted_for } = self;
        let programs = Programs::survey(symbols, setting);
        files.discover(symbols, &programs, options, notices)?;
        sources.anchor(&mut files.builds, symbols);
        scripts.find_for_functions(symbols, options, notices);

        let bindings = Bindings::new(&files.builds, symbols, &programs, notices);
        bindings.accepted.iter().for_each(|build| notices.mark_used(&build.path));
        let judged = bindings.accepted.iter().chain(&bindings.rejected);
        accounted_for.extend(judged.flat_map(|build| &build.units).map(|unit| unit.path.clone()));

        let rules = &files.rules;
        let context =
            Context { symbols, programs: &programs, bindings: &bindings, rules, scripts, options };
        let mut names = context.names(sources);
        name::qualify(&mut names, (setting == Setting::Profile).then_some(symbols));
        Ok(Mapped { names, bindings, rules, options, scripts })
    }

    /// Warns of each path that the user named in vain.
    fn report_unused(&self, notices: &mut Notices) {
        let rules =
            self.files.rules.iter().filter(|rules| rules.is_used()).map(|rules| &*rules.path);
        let builds = self.accounted_for.iter().map(PathBuf::as_path);
        let used =
            builds.chain(rules).chain(self.scripts.accounted_for()).chain(self.sources.found());
        let used: Vec<&Path> = used.collect();
        for named in &self.options.maps {
            let absolute = paths::absolute(named);
            if !used.iter().any(|path| path.starts_with(named) || path.starts_with(&absolute)) {
                let path = named.display();
                notices.warn_unused(
                    named,
                    format!("{path} is not used: it describes no function of the input"),
                );
            }
        }
    }
}
