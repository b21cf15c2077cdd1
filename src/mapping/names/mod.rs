//! From generated code and mangled symbols back to the user's own names, files and lines.
//!
//! The `mapper` runs the steps. `programs` surveys the symbols, `files` reads the mapping files,
//! `bind` ties those to the functions that they provably describe, `naming` asks each language for
//! a name, and `edit` or `text` puts the result into a profile or a text. What is particular to a
//! language lies under that language's name.

mod bind;
mod bindings;
mod chicken;
mod coverage;
mod cython;
mod decoded;
mod discover;
mod edit;
mod files;
mod fortran;
mod generated_c;
mod javascript;
mod julia;
mod mangled;
mod mapper;
mod mypyc;
mod name;
mod naming;
mod nim;
mod paths;
mod programs;
mod python;
mod rules;
mod source_files;
mod subject;
mod text;
mod translators;
mod trial;
mod vala;

use self::mapper::Mapper;
use self::programs::SymbolOrigin;
pub use self::text::rewrite_text;
use crate::error::Result;
use crate::model::Profile;
use crate::options::MapOptions;

/// Gives a profile's functions and frames their source names, files and lines.
pub fn apply(profile: &mut Profile, options: &MapOptions) -> Result<()> {
    let mut mapper = Mapper::new(options, &mut profile.remarks)?;
    // The fields of a profile of data are no symbols, however they are spelled.
    if profile.data.is_none() {
        let mapped = mapper.map(&profile.symbols, SymbolOrigin::Profile, &mut profile.remarks)?;
        edit::apply(profile, &mapped)?;
    }
    mapper.describe_sources(&mut profile.metadata);
    profile.metadata.source_copies.extend(mapper.finish(&mut profile.remarks));
    Ok(())
}
