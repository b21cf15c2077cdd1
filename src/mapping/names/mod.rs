//! From generated code and mangled symbols back to the user's own names, files and lines.
//!
//! The `mapper` runs the steps. `programs` surveys the symbols, `files` reads the mapping files,
//! `bind` ties those to the functions that they provably describe, `naming` asks each language for
//! a name, and `edit` or `text` puts the result into a profile or a text. What is particular to a
//! language lies under that language's name.

mod bind;
mod bindings;
mod coverage;
mod cython;
mod discover;
mod edit;
mod files;
mod fortran;
mod generated_c;
mod javascript;
mod julia;
mod mapper;
mod name;
mod naming;
mod nim;
mod paths;
mod programs;
mod rules;
mod source_files;
mod subject;
mod text;
mod trial;

use self::mapper::Mapper;
use self::programs::SymbolOrigin;
pub use self::text::rewrite_text;
use crate::error::Result;
use crate::model::Profile;
use crate::notice::Notices;
use crate::options::Options;

/// Gives a profile's functions and frames their source names, files and lines.
pub fn apply(profile: &mut Profile, options: &Options, notices: &mut Notices) -> Result<()> {
    let mut mapper = Mapper::new(&options.map, notices)?;
    let mapped = mapper.map(&profile.symbols, SymbolOrigin::Profile, notices)?;
    edit::apply(profile, &mapped, options.write.event.as_deref(), notices)?;
    profile.metadata.source_copies.extend(mapper.finish(notices));
    Ok(())
}
