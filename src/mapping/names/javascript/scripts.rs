//! All the scripts of a profile: finding each one's map, and naming its functions and lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::script::{Fault, Script};
use super::source_map::ScriptMap;
use super::sources::{Source, Sources};
use super::syntax::Dialect;
use super::urls::script_path;
use super::v8_symbol::{Position, V8Function, WasmFunction};
use crate::io::parallel;
use crate::mapping::names::name::{Language, Name, SourceLine, bracketed};
use crate::mapping::names::paths::{common_suffix, local};
use crate::mapping::names::source_files::SourceFiles;
use crate::model::{
    EmbeddedSource, Frame, Function, FunctionId, FunctionKind, Metadata, Remarks, Symbols, TextId,
    Texts,
};
use crate::options::MapOptions;
use crate::paths::file_name;

/// Fewer scripts than this are read sooner than threads start.
const PARALLEL_SCRIPTS: usize = 16;
/// Under how many names one file is read, which bounds the memory that a profile can ask for.
const MAX_SPELLINGS: usize = 16;

#[derive(Default)]
pub struct Scripts {
    /// The maps that the user named, by the file names of their scripts.
    named: HashMap<String, Vec<Arc<ScriptMap>>>,
    /// By V8's name for each.
    scripts: BTreeMap<String, Script>,
    spellings: HashMap<PathBuf, usize>,
    /// These two are for the latest set of symbols. A frame's key is its function and place.
    names: HashMap<FunctionId, Name>,
    origins: HashMap<(FunctionId, TextId, u32, u32), SourceLine>,
}

/// A function that has a symbol of V8's, or that a reader has placed at a column of a script.
fn v8_function<'a>(function: &Function, texts: &'a Texts) -> Option<V8Function<'a>> {
    let Function { line, column, .. } = *function;
    let (name, script) = (&texts[function.symbol], &texts[function.file]);
    if function.kind == FunctionKind::JavaScript && function.name == function.symbol {
        let name = if name == Function::ANONYMOUS { "" } else { name };
        return Some(V8Function { name, position: Position { script, line, column } });
    }
    if line > 0 && column > 0 && function.name == function.symbol {
        let is_script = Dialect::of(script).is_some() || script.contains(':');
        return is_script
            .then_some(V8Function { name, position: Position { script, line, column } });
    }
    V8Function::parse(name)
}

impl Scripts {
    pub fn new(named: Vec<ScriptMap>) -> Self {
        let mut scripts = Self::default();
        for map in named {
            let name = file_name(&map.script.to_string_lossy()).to_owned();
            scripts.named.entry(name).or_default().push(Arc::new(map));
        }
        scripts
    }

    /// The maps that were applied, or reported as unfit.
    pub fn accounted_for(&self) -> impl Iterator<Item = &Path> {
        self.scripts.values().filter_map(|script| script.judged_map.as_deref())
    }

    /// Works out the names and origins for a set of symbols.
    pub fn resolve(
        &mut self,
        symbols: &Symbols,
        options: &MapOptions,
        files: &mut SourceFiles,
        remarks: &mut Remarks,
    ) {
        let (functions, texts) = (symbols.functions.iter(), &symbols.texts);
        let functions: HashMap<_, _> =
            functions.filter_map(|(id, it)| Some((id, v8_function(it, texts)?))).collect();
        let mut by_script = BTreeMap::<_, Vec<_>>::new();
        for &function in functions.values() {
            by_script.entry(function.position.script).or_default().push(function);
        }
        let mut frames = Vec::<&Frame>::new();
        if !functions.is_empty() {
            let has_script_line = |it: &&Frame| it.line > 0 && functions.contains_key(&it.function);
            frames.extend(symbols.frames.iter().map(|(_, it)| it).filter(has_script_line));
        }
        // Code may be inlined from a script that has no function of its own in the profile.
        frames.iter().for_each(|frame| _ = by_script.entry(&texts[frame.file]).or_default());
        self.open(by_script, options, remarks);

        self.names = self.names_of(&functions, symbols, options);
        self.origins.clear();
        for &frame in &frames {
            let Frame { function, file, line, column, .. } = *frame;
            let position = Position { script: &texts[file], line, column };
            let origin = if symbols.functions[function].kind == FunctionKind::JavaScript {
                self.sampled_line(function, functions[&function], position, options)
            } else {
                let origin = self.scripts[position.script].origin(position, options);
                let unmapped = || SourceLine { file: script_path(position.script), line };
                let origin = origin.map(|(place, _)| place).unwrap_or_else(unmapped);
                Some(origin).filter(|origin| origin.file != position.script)
            };
            self.origins.extend(origin.map(|origin| ((function, file, line, column), origin)));
        }
        self.report_sources(files, remarks);
    }

    /// The place of a frame from V8's own profiler: a line that the script shows to be the
    /// function's, or else its declaration.
    fn sampled_line(
        &self,
        id: FunctionId,
        function: V8Function,
        position: Position,
        options: &MapOptions,
    ) -> Option<SourceLine> {
        let declared = self.names.get(&id)?.declared.as_ref()?;
        let script = &self.scripts[function.position.script];
        if position == function.position || !script.has_line(function, position.line) {
            return Some(declared.clone());
        }
        let in_script = SourceLine { file: script_path(position.script), line: position.line };
        match script.origin(position, options) {
            Some((line, _)) if line.file == declared.file || function.is_top_level() => Some(line),
            _ if in_script.file == declared.file => Some(in_script),
            _ => Some(declared.clone()),
        }
    }

    pub fn name(&self, function: FunctionId) -> Option<Name> {
        self.names.get(&function).cloned()
    }

    /// The source line of a frame that has a line of a script, as those from a jitdump do.
    pub fn origin(&self, frame: &Frame) -> Option<(&str, u32)> {
        let place = self.origins.get(&(frame.function, frame.file, frame.line, frame.column))?;
        Some((&place.file, place.line))
    }

    /// The source's file, line and column for a position in a stack trace.
    pub fn place(
        &mut self,
        position: Position,
        options: &MapOptions,
        remarks: &mut Remarks,
    ) -> Option<(String, u32, u32)> {
        self.open(BTreeMap::from([(position.script, Vec::new())]), options, remarks);
        let (place, column) = self.scripts[position.script].origin(position, options)?;
        Some((place.file, place.line, column))
    }

    /// Gives a profile the texts that the maps hold, and the files that the user's own maps name.
    pub fn describe_sources(&self, metadata: &mut Metadata, options: &MapOptions) {
        for sources in self.sources() {
            let is_named = self
                .named_like(&sources.map.script.to_string_lossy())
                .iter()
                .any(|it| Arc::ptr_eq(it, &sources.map));
            for (Source { file, .. }, content) in sources.used() {
                let shown = options.remap_path(file).unwrap_or_else(|| file.clone());
                if is_named {
                    metadata.mapped_sources.insert(shown.clone());
                }
                if let Some(text) = content {
                    let container = sources.map.path.clone();
                    metadata
                        .embedded_sources
                        .insert(shown, EmbeddedSource { text: text.into(), container });
                }
            }
        }
    }

    fn sources(&self) -> impl Iterator<Item = &Sources> {
        self.scripts.values().filter_map(|script| script.sources.as_ref())
    }

    fn names_of(
        &self,
        functions: &HashMap<FunctionId, V8Function>,
        symbols: &Symbols,
        options: &MapOptions,
    ) -> HashMap<FunctionId, Name> {
        let mut of_any_tier = HashMap::default();
        let named = symbols.functions.iter().filter_map(|(id, function)| {
            let name = match functions.get(&id) {
                Some(&it) if function.kind == FunctionKind::JavaScript => {
                    let declaration = self.scripts[it.position.script].declaration(it, options);
                    declaration.to_name_as_in_devtools(it.name)
                }
                Some(&it) => {
                    let name =
                        || self.scripts[it.position.script].declaration(it, options).to_name();
                    of_any_tier.entry(it).or_insert_with(name).clone()
                }
                None => {
                    let wasm = WasmFunction::parse(&symbols.texts[function.symbol])?;
                    let qualifiers = vec![bracketed(&format!("function {}", wasm.index))];
                    Name { qualifiers, ..Name::new(wasm.name, Language::JavaScript) }
                }
            };
            // An earlier conversion may have had a map that is not here.
            let may_rename =
                function.name == function.symbol || name.language == Language::SourceMap;
            may_rename.then_some((id, name))
        });
        named.collect()
    }

    /// Reads those of these scripts that have not been met.
    fn open(
        &mut self,
        by_script: BTreeMap<&str, Vec<V8Function>>,
        options: &MapOptions,
        remarks: &mut Remarks,
    ) {
        let rivals: Vec<_> = by_script.keys().map(|url| script_path(url)).collect();
        let mut new = Vec::new();
        for (url, mut functions) in by_script {
            if !self.scripts.contains_key(url) {
                functions.sort_by_key(|it| (it.position.line, it.position.column, it.name));
                functions.dedup();
                let path = script_path(url);
                if self.count_spelling(&local(&path, options)) <= MAX_SPELLINGS {
                    new.push((url, functions, self.named_map(&path, &rivals)));
                } else {
                    self.scripts.insert(url.into(), Script::unread(url));
                }
            }
        }
        let files = new.iter().filter(|(url, ..)| !url.starts_with("node:")).count();
        let opened = parallel::map(&new, files >= PARALLEL_SCRIPTS, |(url, functions, named)| {
            Script::open(url, functions, named.clone(), options)
        });
        let (mut unreadable, mut unfit) = (Vec::new(), Vec::new());
        for ((url, ..), mut script) in new.iter().zip(opened) {
            match script.fault.take() {
                Some(Fault::UnreadableMap(text)) => unreadable.push(text),
                Some(Fault::OtherBuild(text)) => unfit.push(text),
                None => {}
            }
            self.scripts.insert((*url).into(), script);
        }
        warn_once(&unreadable, remarks);
        warn_once(&unfit, remarks);
    }

    /// How many names a file has been met under, with this one.
    fn count_spelling(&mut self, path: &Path) -> usize {
        let Ok(file) = path.canonicalize() else { return 1 };
        *self.spellings.entry(file).and_modify(|count| *count += 1).or_insert(1)
    }

    fn named_like(&self, path: &str) -> &[Arc<ScriptMap>] {
        self.named.get(file_name(path)).map_or(&[], |maps| maps)
    }

    /// The map whose script's path ends most like this one, if no other pair fits as well.
    fn named_map(&self, path: &str, rivals: &[String]) -> Option<Arc<ScriptMap>> {
        let fit = |map: &ScriptMap, path: &str| common_suffix(&map.script.to_string_lossy(), path);
        let maps = self.named_like(path);
        let best = maps.iter().max_by_key(|map| fit(map, path))?;
        let score = fit(best, path);
        let is_contested =
            maps.iter().any(|map| map.script != best.script && fit(map, path) == score)
                || rivals.iter().any(|rival| rival != path && fit(best, rival) >= score);
        (!is_contested).then(|| Arc::clone(best))
    }

    /// Says where the sources are on this machine, and which of them have been edited.
    fn report_sources(&self, files: &mut SourceFiles, remarks: &mut Remarks) {
        let mut changed = Vec::new();
        for (source, _) in self.sources().flat_map(Sources::used) {
            if let Some(copy) = &source.copy {
                files.add_copy(&source.file, copy.clone());
            }
            changed.extend(source.changed_file().map(|path| {
                format!(
                    "{} has changed since it was compiled, so its lines are left out",
                    path.display()
                )
            }));
        }
        warn_once(&changed, remarks);
    }
}

/// A project has many scripts, and what is wrong with one is often wrong with all.
fn warn_once(warnings: &[String], remarks: &mut Remarks) {
    match warnings {
        [] => {}
        [only] => remarks.warn(only.clone()),
        [first, others @ ..] => {
            remarks.warn(format!("{first} (and {} more like it)", others.len()))
        }
    }
}
