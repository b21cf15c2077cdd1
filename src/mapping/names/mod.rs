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
mod pattern;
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
use self::name::Name;
use self::programs::SymbolOrigin;
pub use self::text::rewrite_text;
use crate::error::Result;
use crate::model::{FunctionId, IdVec, Profile, Remarks, Symbols};
use crate::options::MapOptions;

/// Gives a profile's functions and frames their source names, files and lines.
pub fn apply(profile: &mut Profile, options: &MapOptions) -> Result<()> {
    // A profile of data has fields for frames, and got its names as it was made.
    if profile.data.is_some() {
        return Ok(());
    }
    let mut mapper = Mapper::new(options, &mut profile.remarks)?;
    let mapped = mapper.map(&profile.symbols, SymbolOrigin::Profile, &mut profile.remarks)?;
    edit::apply(profile, &mapped)?;
    mapper.describe_sources(&mut profile.metadata);
    profile.metadata.source_copies.extend(mapper.finish(&mut profile.remarks));
    Ok(())
}

/// The source name of a function that is no frame of a profile.
pub struct FunctionName {
    pub text: String,
    /// The same without what tells it from its namesakes.
    pub unqualified: String,
}

/// The name of each function in some sets of symbols. Namesakes are told apart within a set.
pub fn of_functions(
    sets: &[&Symbols],
    options: &MapOptions,
    remarks: &mut Remarks,
) -> Result<Vec<IdVec<FunctionId, FunctionName>>> {
    let mut mapper = Mapper::new(options, remarks)?;
    let mut named = Vec::new();
    for symbols in sets {
        let mapped = mapper.map(symbols, SymbolOrigin::Profile, remarks)?;
        let name = |(id, name): (_, &Option<Name>)| {
            let text = name.as_ref().map_or(symbols.name(id), |name| &name.text);
            let end = name.as_ref().map_or(text.len(), |name| name.base.end);
            FunctionName { text: text.to_owned(), unqualified: text[..end].to_owned() }
        };
        named.push(mapped.names.entries().map(name).collect());
    }
    mapper.finish(remarks);
    Ok(named)
}
