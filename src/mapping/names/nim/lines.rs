//! Taking costs back to the Nim lines that they belong to.
//!
//! A C compiler counts on from each `#line`. So a statement that takes several lines of C has cost
//! on the Nim lines below it, and a function with no `#line` has cost below some other function.

use foldhash::{HashMap, HashSet};

use super::is_source;
use super::source::CodeLines;
use crate::io::files::read_source;
use crate::io::parallel;
use crate::mapping::names::bindings::Match;
use crate::mapping::names::generated_c::{Definition, Generator, Spot, Unit};
use crate::mapping::names::name::{Names, SourceLine};
use crate::mapping::names::paths::{common_suffix, local};
use crate::mapping::names::subject::Context;
use crate::model::{FunctionId, TextId};
use crate::paths::file_name;

/// Fewer files than this are read sooner than threads start.
const PARALLEL_FILES: usize = 32;

/// Where the cost at a line of a function belongs.
#[derive(Clone, Debug, PartialEq)]
pub enum Correction {
    Statement(SourceLine),
    /// The function's declaration, which is a type's for a hook.
    Declaration,
    Unknown,
}

/// A line of a file in a function.
type Site = (FunctionId, TextId, u32);
pub type Corrections = HashMap<Site, Correction>;

/// Code in the C that the compiler has at some Nim line.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    /// The position of its unit among all.
    unit: usize,
    definition: &'a Definition,
    file: &'a str,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// The line of its own `#line`.
    Statement(u32),
    /// It is in a function that has no statements, or comes before the first.
    MadeUp,
    /// It calls a hook. Its `#line` is that of the hook, and so of whatever first needed one.
    HookCall,
}

type Sources<'a> = HashMap<&'a str, CodeLines>;
/// By the name of a file and a line in it, in the order of their units.
type Candidates<'a> = HashMap<&'a str, HashMap<u32, Vec<Candidate<'a>>>>;

pub fn corrections(context: &Context, names: &Names) -> Corrections {
    let Context { symbols, bindings, .. } = context;
    if !context.programs.has_nim() {
        return Corrections::default();
    }
    let is_under_directives =
        |it: &Match| it.unit.generator == Generator::Nim && !it.unit.directives.is_empty();
    let (mut with_c, mut without_c) = (Vec::new(), Vec::new());
    for (function, lines) in context.lines().entries() {
        let has_c = bindings.of(function).iter().any(is_under_directives);
        let sites = if has_c { &mut with_c } else { &mut without_c };
        for lines in lines.chunk_by(|a, b| a.0 == b.0) {
            let path = &symbols.texts[lines[0].0];
            if is_source(path) && !bindings.edited_sources.contains(file_name(path)) {
                sites.extend(lines.iter().map(|&(file, line)| (function, file, line)));
            }
        }
    }
    let sources = read_sources(with_c.iter().chain(&without_c), context);
    let mut corrections = by_nimcache(&with_c, context);
    // A routine's first statement has the line of the comment above it.
    for site in with_c {
        let (file, line) = match corrections.get(&site) {
            None => (&symbols.texts[site.1], site.2),
            Some(Correction::Statement(place)) => (&*place.file, place.line),
            Some(_) => continue,
        };
        if sources.get(file).is_some_and(|code| !code.contains(line)) {
            corrections.insert(site, Correction::Unknown);
        }
    }
    let corrected = |site| Some((site, by_source(site, &sources, context, names)?));
    corrections.extend(without_c.into_iter().filter_map(corrected));
    corrections
}

/// The files that are on this machine, by their recorded paths.
fn read_sources<'a, 's>(
    sites: impl Iterator<Item = &'s Site>,
    context: &Context<'a>,
) -> Sources<'a> {
    let Context { symbols, options, .. } = *context;
    let files = sites.flat_map(|&(function, file, _)| [file, symbols.functions[function].file]);
    let paths = files.collect::<HashSet<_>>().into_iter().map(|file| &symbols.texts[file]);
    let paths: Vec<_> = paths.filter(|path| is_source(path)).collect();
    let read = |&path: &&'a str| Some((path, CodeLines::of(&read_source(&local(path, options))?)));
    parallel::map(&paths, paths.len() >= PARALLEL_FILES, read).into_iter().flatten().collect()
}

fn by_nimcache(sites: &[Site], context: &Context) -> Corrections {
    let Context { symbols, bindings, .. } = context;
    let mut candidates = Candidates::default();
    for &(_, file, line) in sites {
        candidates.entry(file_name(&symbols.texts[file])).or_default().entry(line).or_default();
    }
    let builds = bindings.accepted.iter().filter(|it| it.generator == Generator::Nim);
    let units = builds.flat_map(|build| &build.units);
    let hook_places = units.clone().flat_map(hook_places).collect();
    let mut positions = HashMap::default();
    for (position, unit) in units.take_while(|_| !sites.is_empty()).enumerate() {
        positions.insert(std::ptr::from_ref(unit), position);
        add_candidates(unit, position, &hook_places, &mut candidates);
    }
    let mut from_other_units = HashMap::default();
    let correct = |&(function, file, line): &Site| {
        let (path, own) = (&symbols.texts[file], bindings.of(function));
        let all = &candidates[file_name(path)][&line];
        let in_unit = |found: &Match| {
            let unit = *positions.get(&std::ptr::from_ref(found.unit))?;
            let start = all.partition_point(|it| it.unit < unit);
            Some(all[start..].iter().take_while(move |it| it.unit == unit))
        };
        // The function's own code is the likeliest, and then code that can have been inlined into it.
        let near: Vec<_> = own.iter().filter_map(in_unit).flatten().collect();
        let is_own =
            |it: &&Candidate| own.iter().any(|own| std::ptr::eq(own.definition, it.definition));
        let correction = if near.iter().any(is_own) {
            choose(near.into_iter().filter(is_own).collect(), Correction::Declaration, path, line)
        } else if !near.is_empty() {
            choose(near, Correction::Unknown, path, line)
        } else {
            let known = from_other_units.entry((file, line));
            known
                .or_insert_with(|| choose(all.iter().collect(), Correction::Unknown, path, line))
                .clone()
        };
        Some(((function, file, line), correction?))
    };
    sites.iter().filter_map(correct).collect()
}

/// Without the C, the source shows only which lines cannot have a cost.
fn by_source(
    site: Site,
    sources: &Sources,
    context: &Context,
    names: &Names,
) -> Option<Correction> {
    let ((function, file, line), symbols) = (site, context.symbols);
    let home = symbols.functions[function].file;
    if file == home && names[function].as_ref().is_some_and(|name| name.has_no_statements) {
        return Some(Correction::Declaration);
    }
    // The C compiler takes a file that is named without its folder to be in the working one.
    let path = &symbols.texts[file];
    let others = context.lines()[function].iter().map(|&(other, _)| other);
    let paths = [file, home].into_iter().chain(others).map(|file| &symbols.texts[file]);
    let real =
        paths.filter(|it| file_name(it) == file_name(path)).find(|it| sources.contains_key(it))?;
    if !sources[real].contains(line) {
        return Some(Correction::Unknown);
    }
    (real != path).then(|| Correction::Statement(SourceLine { file: real.into(), line }))
}

fn hook_places(unit: &Unit) -> impl Iterator<Item = (&str, u32)> {
    let hooks = unit.definitions.iter().filter(|it| it.is_made_for_type());
    hooks.filter_map(|it| it.declared).map(|spot| (&*unit.files[spot.file as usize], spot.line))
}

fn add_candidates<'a>(
    unit: &'a Unit,
    position: usize,
    hook_places: &HashSet<(&str, u32)>,
    candidates: &mut Candidates<'a>,
) {
    let names: Vec<_> = unit.files.iter().map(|file| file_name(file)).collect();
    for (start, spot, code) in unit.code_by_directive() {
        let Some(lines) = candidates.get_mut(names[spot.file as usize]) else { continue };
        for at in code {
            let Some(known) = lines.get_mut(&spot.line.saturating_add(at - start)) else {
                continue;
            };
            let Some(definition) = unit.definition_at(at) else { continue };
            let file = &*unit.files[spot.file as usize];
            let is_below_head = |head: Spot| head.file == spot.file && head.line <= spot.line;
            let origin = if start < definition.lines.start || definition.is_made_for_type() {
                Origin::MadeUp
            } else if hook_places.contains(&(file, spot.line))
                && !definition.declared.is_none_or(is_below_head)
            {
                Origin::HookCall
            } else {
                Origin::Statement(spot.line)
            };
            known.push(Candidate { unit: position, definition, file, origin });
        }
    }
}

/// Where a line's cost belongs, by the candidates whose file is likeliest to be the one at `path`.
fn choose(
    mut likeliest: Vec<&Candidate>,
    if_made_up: Correction,
    path: &str,
    line: u32,
) -> Option<Correction> {
    if likeliest.iter().any(|it| it.file != likeliest[0].file) {
        let best = likeliest.iter().map(|it| common_suffix(it.file, path)).max();
        likeliest.retain(|it| Some(common_suffix(it.file, path)) == best);
    }
    let Some(first) = likeliest.first() else { return Some(Correction::Unknown) };
    let mut statements = Vec::new();
    for candidate in &likeliest {
        match candidate.origin {
            Origin::Statement(line) => statements.push(line),
            Origin::MadeUp => return Some(if_made_up),
            Origin::HookCall => return Some(Correction::Unknown),
        }
    }
    // A line that has a statement of its own keeps its cost.
    let statement = if statements.contains(&line) { line } else { statements[0] };
    let is_agreed = statement == line || statements.iter().all(|&other| other == statement);
    if !is_agreed || file_name(first.file) == first.file {
        return Some(Correction::Unknown);
    }
    let is_changed = (first.file, statement) != (path, line);
    is_changed
        .then(|| Correction::Statement(SourceLine { file: first.file.into(), line: statement }))
}
