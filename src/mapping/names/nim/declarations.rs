//! Reading declarations in Nim source, for what a nimcache does not hold: the spelling of a name,
//! the name behind an `exportc`, and a debug build's declaration lines.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::symbol::parse;
use crate::demangle::is_word_byte;
use crate::demangle::nim::same_identifier;
use crate::mapping::names::generated_c::Generator;
use crate::mapping::names::source_files::SourceFiles;
use crate::mapping::names::subject::{Context, Subject};
use crate::model::FunctionId;

const ROUTINE_KEYWORDS: &[&str] = &["proc", "func", "method", "iterator", "converter", "macro"];
/// How many lines of a declaration are searched for the name that it is exported as.
const PRAGMA_LINES: usize = 6;

pub struct Declaration {
    pub name: String,
    pub line: u32,
}

/// What the nimcache says of a routine, for the source to bear out.
struct Claim<'a> {
    function: FunctionId,
    spelling: Spelling<'a>,
    line: Line,
}

enum Spelling<'a> {
    Exact(&'a str),
    Escaped(&'a str),
    Exported(&'a str),
}

enum Line {
    Declaration(u32),
    FirstStatement(u32),
}

pub fn read_declarations(
    subjects: &[Subject],
    context: &Context,
    sources: &mut SourceFiles,
) -> HashMap<FunctionId, Declaration> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for subject in subjects.iter().filter(|subject| subject.is_from(Generator::Nim)) {
        if let Some((file, claim)) = claim(subject, context) {
            by_file.entry(file).or_default().push(claim);
        }
    }
    let mut declarations = HashMap::default();
    for (file, claims) in by_file {
        let confirm = |text: &[u8]| {
            let lines: Vec<_> = text.lines().collect();
            claims
                .iter()
                .filter_map(|claim| Some((claim.function, claim.find(&lines)?)))
                .collect::<Vec<_>>()
        };
        // Hooks that the compiler made up have a line, but no declaration there.
        let written = claims.iter().filter(|claim| !claim.is_hook()).count();
        let is_right = |text: &[u8]| 2 * confirm(text).len() > written;
        declarations.extend(
            sources.read(&file, context.options, is_right).iter().flat_map(|text| confirm(text)),
        );
    }
    declarations
}

fn claim<'a>(subject: &'a Subject, context: &Context) -> Option<(String, Claim<'a>)> {
    let place = subject.declared()?;
    let spelling = match (subject.recorded_name(), parse(subject, context)) {
        (Some(name), _) => Spelling::Exact(name),
        (None, Some((_, symbol))) => Spelling::Escaped(symbol.stem),
        (None, None) => Spelling::Exported(subject.symbol),
    };
    let line = if place.line > 0 {
        Line::Declaration(place.line)
    } else {
        let found = &subject.matches[0];
        let is_overloaded =
            subject.matches.iter().any(|it| it.definition.symbol != found.definition.symbol);
        if is_overloaded {
            return None;
        }
        let spots = found.unit.markers_in(found.definition).iter().filter_map(|marker| marker.spot);
        let mut spots =
            spots.filter(|spot| spot.line > 0 && found.unit.place(*spot).file == place.file);
        Line::FirstStatement(spots.next()?.line)
    };
    let is_unnamed = match spelling {
        Spelling::Exact(name) => [":anonymous", "<top level>", "<type info setup>"].contains(&name),
        Spelling::Escaped(stem) => stem == "colonanonymous",
        Spelling::Exported(_) => false,
    };
    (!is_unnamed).then_some((place.file, Claim { function: subject.id, spelling, line }))
}

impl Claim<'_> {
    fn is_hook(&self) -> bool {
        match self.spelling {
            Spelling::Exact(name) => name.starts_with('='),
            Spelling::Escaped(stem) => stem.starts_with("eq"),
            Spelling::Exported(_) => false,
        }
    }

    fn find(&self, lines: &[&[u8]]) -> Option<Declaration> {
        let declared_at = |line: u32| {
            let from_here = lines.get(line as usize - 1..)?;
            let name = routine_name(from_here.first()?)?;
            self.is_spelled(&name, from_here).then_some(Declaration { name, line })
        };
        match self.line {
            Line::Declaration(line) => declared_at(line),
            Line::FirstStatement(line) => {
                // The nearest routine above that is indented less holds the statement.
                let indentation = |line: &[u8]| line.len() - line.trim_ascii_start().len();
                let statement = lines.get(line as usize - 1)?;
                let holds = |&above: &u32| {
                    let text = lines[above as usize - 1];
                    routine_name(text).is_some() && indentation(text) < indentation(statement)
                };
                declared_at(line).or_else(|| declared_at((1..line).rev().find(holds)?))
            }
        }
    }

    fn is_spelled(&self, name: &str, from_here: &[&[u8]]) -> bool {
        match self.spelling {
            Spelling::Exact(exact) => name == exact,
            Spelling::Escaped(stem) => same_identifier(name, stem),
            // `exportc` alone, `exportc: "lib_$1"`, or `exportc: "other_name"`.
            Spelling::Exported(symbol) => {
                let more = from_here[1..].iter().take_while(|line| routine_name(line).is_none());
                let pragmas =
                    [format!("\"{symbol}\""), format!("\"{}\"", symbol.replacen(name, "$1", 1))];
                let has_pragma =
                    |line: &&[u8]| pragmas.iter().any(|pragma| line.contains_str(pragma));
                symbol == name
                    || from_here[..1].iter().chain(more).take(PRAGMA_LINES).any(has_pragma)
            }
        }
    }
}

/// The name that a line declares: `proc mix_32*(`, or ``func `+=`(``.
fn routine_name(line: &[u8]) -> Option<String> {
    let (keyword, rest) = line.trim_ascii_start().split_once_str(" ")?;
    ROUTINE_KEYWORDS.iter().find(|known| known.as_bytes() == keyword)?;
    let name = match rest.trim_ascii_start() {
        [b'`', quoted @ ..] => quoted.split_once_str("`")?.0,
        plain => plain.split(|&byte| byte.is_ascii() && !is_word_byte(byte)).next()?,
    };
    (!name.is_empty()).then(|| name.to_str_lossy().replace(' ', ""))
}
