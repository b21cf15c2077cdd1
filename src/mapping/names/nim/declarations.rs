//! Finding declarations in Nim source, for what a nimcache does not hold: the spelling of a name,
//! the name behind an `exportc`, the routines around it, a hook's type, and all lines if there is
//! no `#line`.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::routine::{Kind, Routine};
use super::source::{self, Outline};
use super::{is_source, module_of};
use crate::demangle::nim::{LAMBDA, TypeName, same_identifier};
use crate::io::files::read_source;
use crate::mapping::names::generated_c::Generator;
use crate::mapping::names::name::SourceLine;
use crate::mapping::names::paths::local;
use crate::mapping::names::source_files::SourceFiles;
use crate::mapping::names::subject::Context;
use crate::model::FunctionId;
use crate::paths::file_name;

/// What the source says of a function.
#[derive(Clone)]
pub struct Declaration {
    pub place: SourceLine,
    /// `None` for the declaration of a type.
    pub name: Option<String>,
    /// The routines that it is nested in, outermost first.
    pub scopes: Vec<String>,
    /// The enum that the compiler wrote it for.
    pub of_enum: Option<String>,
}

/// That a file declares a function, for the source to bear out.
struct Claim<'a> {
    function: FunctionId,
    routine: &'a Routine<'a>,
    evidence: Evidence<'a>,
}

enum Evidence<'a> {
    DeclaredAt(u32),
    /// Lines of the function, some of which may be of code that was inlined into it.
    Statements(Vec<u32>),
    Type(&'a TypeName),
}

type ClaimsByFile<'a> = BTreeMap<String, Vec<Claim<'a>>>;

pub fn read<'a>(
    routines: &'a [(FunctionId, Routine<'a>)],
    context: &'a Context,
    sources: &mut SourceFiles,
) -> HashMap<FunctionId, Declaration> {
    let mut found = HashMap::<_, Vec<Declaration>>::default();
    for (file, claims) in &claims(routines, context) {
        if context.bindings.edited_sources.contains(file_name(file)) {
            continue;
        }
        let confirm = |text: &[u8]| {
            let outline = Outline::of(text);
            claims.iter().map(|claim| claim.find(&outline, file)).collect::<Vec<_>>()
        };
        // Only what a nimcache says can show that a file found elsewhere is the right one.
        let firm = claims.iter().filter(|claim| claim.is_firm()).count();
        let confirm_most = |text: &[u8]| {
            let answers = confirm(text);
            let confirmed =
                claims.iter().zip(&answers).filter(|(it, answer)| it.is_firm() && answer.is_some());
            (2 * confirmed.count() > firm).then_some(answers)
        };
        let answers =
            if firm > 0 { sources.read(file, context.options, confirm_most) } else { None };
        let answers =
            answers.or_else(|| Some(confirm(&read_source(&local(file, context.options))?)));
        for (claim, answer) in claims.iter().zip(answers.unwrap_or_default()) {
            found.entry(claim.function).or_default().extend(answer);
        }
    }
    found.into_iter().filter_map(|(function, all)| Some((function, sole(all)?))).collect()
}

/// A hook that the user wrote comes before its type.
fn sole(mut declarations: Vec<Declaration>) -> Option<Declaration> {
    if declarations.iter().any(|it| it.name.is_some()) {
        declarations.retain(|it| it.name.is_some());
    }
    declarations.pop().filter(|_| declarations.is_empty())
}

fn claims<'a>(routines: &'a [(FunctionId, Routine<'a>)], context: &'a Context) -> ClaimsByFile<'a> {
    let (mut claims, mut modules) = (ClaimsByFile::new(), None);
    for (function, routine) in routines {
        let mut add = |file: &str, evidence| {
            claims.entry(file.into()).or_default().push(Claim {
                function: *function,
                routine,
                evidence,
            });
        };
        if let Kind::ForType(Some(ty)) = &routine.kind
            && !ty.identifier.is_empty()
        {
            let modules = modules.get_or_insert_with(|| files_by_module(context));
            for file in modules.get(&normalised(&ty.module)).into_iter().flatten() {
                add(file, Evidence::Type(ty));
            }
        }
        let given = context.symbols.functions[*function];
        let given_file = &context.symbols.texts[given.file];
        match &routine.declared {
            Some(place) if place.line > 0 => add(&place.file, Evidence::DeclaredAt(place.line)),
            Some(place) => {
                if let Some(lines) = marked_lines(routine, &place.file) {
                    add(&place.file, Evidence::Statements(lines));
                }
            }
            None if routine.kind == Kind::Scaffolding => {}
            // Debug information has the line of the `#line` above the function.
            None if given.line > 0
                && is_source(given_file)
                && !matches!(routine.kind, Kind::Async(_)) =>
            {
                add(given_file, Evidence::DeclaredAt(given.line));
            }
            None => {
                for lines in context.lines()[*function].chunk_by(|a, b| a.0 == b.0) {
                    let file = &context.symbols.texts[lines[0].0];
                    // Any lambda in inlined code would pass for this one.
                    if is_source(file) && (routine.name != LAMBDA || file == given_file) {
                        add(file, Evidence::Statements(lines.iter().map(|it| it.1).collect()));
                    }
                }
            }
        }
    }
    claims
}

/// The lines of a file that a debug build marks in a routine, in their order there.
fn marked_lines(routine: &Routine, file: &str) -> Option<Vec<u32>> {
    let found = routine.definition?;
    let spots = found.unit.markers_in(found.definition).iter().filter_map(|marker| marker.spot);
    let spots = spots.filter(|spot| spot.line > 0 && found.unit.files[spot.file as usize] == file);
    Some(spots.map(|spot| spot.line).collect())
}

/// The source files that the nimcache or the profile names, by their normalised module.
fn files_by_module(context: &Context) -> HashMap<String, BTreeSet<String>> {
    let builds = context.bindings.accepted.iter().filter(|it| it.generator == Generator::Nim);
    let mut files: BTreeSet<_> =
        builds.flat_map(|it| &it.units).flat_map(|it| &it.files).map(String::as_str).collect();
    if files.is_empty() {
        let in_profile = context.lines().iter().flatten().map(|&(file, _)| file);
        let in_profile = in_profile.collect::<BTreeSet<_>>().into_iter();
        files
            .extend(in_profile.map(|file| &context.symbols.texts[file]).filter(|it| is_source(it)));
    }
    let mut modules = HashMap::<_, BTreeSet<_>>::default();
    for file in files {
        let files = modules.entry(normalised(module_of(file))).or_default();
        files.insert(file.to_owned());
        // This has `string`, but no code.
        files.extend(
            file.strip_suffix("/system.nim").map(|it| format!("{it}/system/basic_types.nim")),
        );
    }
    modules
}

/// Symbols drop some of a module's underscores.
fn normalised(module: &str) -> String {
    module.replace('_', "")
}

impl Claim<'_> {
    /// Whether the claim is the nimcache's, and about a name that the user wrote.
    fn is_firm(&self) -> bool {
        let Routine { kind, name, declared, .. } = self.routine;
        *kind == Kind::Written && declared.is_some() && name != LAMBDA && !name.starts_with("<t")
    }

    fn find(&self, outline: &Outline, file: &str) -> Option<Declaration> {
        let place = |line| SourceLine { file: file.into(), line };
        let is_spelled = |routine: &&source::Routine| self.is_spelled(routine, outline);
        let found: Vec<_> = match &self.evidence {
            Evidence::Type(ty) => {
                let mut types = outline.types.iter().filter(|(name, _)| *name == ty.identifier);
                let (first, is_sole) = (types.next()?.1, types.next().is_none());
                let place = place(if is_sole { first } else { 0 });
                return Some(Declaration { place, name: None, scopes: Vec::new(), of_enum: None });
            }
            _ if self.routine.name == LAMBDA => {
                let line = self.lambda_line(outline)?;
                let scopes = outline.routines_around(line).map(|it| it.name.clone()).collect();
                return Some(Declaration {
                    place: place(line),
                    name: Some(LAMBDA.into()),
                    scopes,
                    of_enum: None,
                });
            }
            Evidence::DeclaredAt(line)
                if self.routine.name == "$"
                    && let Some((name, _)) = outline.types.iter().find(|it| it.1 == *line) =>
            {
                let (of_enum, name) = (Some(name.clone()), Some("$".to_owned()));
                return Some(Declaration {
                    place: place(*line),
                    name,
                    scopes: Vec::new(),
                    of_enum,
                });
            }
            Evidence::DeclaredAt(line) => {
                outline.routine_at(*line).filter(is_spelled).into_iter().collect()
            }
            Evidence::Statements(lines) => {
                let around = lines.iter().flat_map(|&line| outline.routines_around(line));
                let holders: Vec<_> = around.filter(is_spelled).collect();
                // Where the nimcache names the file, the statements may all be a template's.
                if holders.is_empty() && self.routine.declared.is_some() {
                    outline.routines.iter().filter(is_spelled).collect()
                } else {
                    holders
                }
            }
        };
        let (first, others) = found.split_first()?;
        let line = *first.lines.start();
        let around =
            outline.routines_around(line).filter(|it| *it.lines.start() < line && !it.is_template);
        let scopes = around.map(|it| it.name.clone()).collect();
        // An overload may have been inlined, or a `#line` may have run on into it.
        let is_sole = others.iter().all(|it| it.lines == first.lines);
        Some(Declaration {
            place: place(if is_sole { line } else { 0 }),
            name: Some(first.name.clone()),
            scopes,
            of_enum: None,
        })
    }

    fn lambda_line(&self, outline: &Outline) -> Option<u32> {
        match &self.evidence {
            Evidence::DeclaredAt(line) => outline.code.contains(*line).then_some(*line),
            Evidence::Statements(lines) => outline.lambda_above(*lines.first()?),
            Evidence::Type(_) => None,
        }
    }

    fn is_spelled(&self, found: &source::Routine, outline: &Outline) -> bool {
        let Routine { name, symbol, .. } = self.routine;
        if found.is_template {
            false
        } else if self.routine.is_name_exact || self.routine.kind != Kind::Written {
            found.name.replace('_', "").eq_ignore_ascii_case(&name.replace('_', ""))
        } else if self.routine.is_mangled() {
            // What looks like static arguments may be part of the name, and the reverse.
            let whole = [symbol.stem, symbol.statics].concat();
            let is_generic = || outline.head(found).any(|line| line.contains_str("static"));
            let mut stems = whole.match_indices("_s").map(|(at, _)| &whole[..at]);
            same_identifier(&found.name, &whole)
                || same_identifier(&found.name, symbol.stem)
                || stems.any(|stem| same_identifier(&found.name, stem)) && is_generic()
        } else {
            // `exportc` alone, `exportc: "lib_$1"`, or `exportc: "other_name"`.
            let pragmas =
                [name.clone(), name.replacen(&found.name, "$1", 1)].map(|it| format!("\"{it}\""));
            *name == found.name
                || outline.head(found).any(|line| pragmas.iter().any(|it| line.contains_str(it)))
        }
    }
}
