//! Naming the functions in Node's perf maps by their source maps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use sourcemap::Token;

use super::source_map::ScriptMap;
use super::v8_symbol::{JitSymbol, Position};
use crate::io::files::read_source;
use crate::mapping::names::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use crate::mapping::names::paths::{common_suffix, file_stem, from_url, local, resolve};
use crate::mapping::names::source_files::SourceFiles;
use crate::model::{Function, Remarks, Symbols, Texts};
use crate::options::MapOptions;

/// How many tokens before its parameters a function's name may be: `a = class { constructor(`.
const NAME_DISTANCE: usize = 6;

/// The source map of each script that has been met, if it has one that fits.
pub struct Scripts {
    named: Vec<Rc<ScriptMap>>,
    by_path: BTreeMap<String, Option<Script>>,
    accounted_for: Vec<PathBuf>,
}

struct Script {
    map: Rc<ScriptMap>,
    /// In UTF-16, which columns count. Empty if the script is not on this machine.
    lines: Vec<Vec<u16>>,
}

impl Scripts {
    pub fn new(named: Vec<ScriptMap>) -> Self {
        Self {
            named: named.into_iter().map(Rc::new).collect(),
            by_path: BTreeMap::new(),
            accounted_for: Vec::new(),
        }
    }

    /// The maps that were applied, or reported as unfit.
    pub fn accounted_for(&self) -> impl Iterator<Item = &Path> {
        self.accounted_for.iter().map(PathBuf::as_path)
    }

    pub fn find_for_functions(
        &mut self,
        symbols: &Symbols,
        options: &MapOptions,
        remarks: &mut Remarks,
    ) {
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        for symbol in
            symbols.functions.iter().filter_map(|(_, it)| JitSymbol::of(it, &symbols.texts))
        {
            functions.entry(symbol.position.script).or_default().push(symbol.position);
        }
        let paths: Vec<_> = functions.keys().copied().collect();
        for (path, positions) in &functions {
            let Some(script) = self.find(path, &paths, options, remarks) else { continue };
            let stray: Vec<_> =
                positions.iter().filter(|position| !script.can_start_function(position)).collect();
            if stray.len() * 8 > positions.len() {
                let (map, Position { line, column, .. }) = (script.map.path.display(), stray[0]);
                let reason = format!("no function starts at {path}:{line}:{column}");
                remarks.warn(format!(
                    "{map} is not used: it is from another build than the profile ({reason})"
                ));
                self.by_path.insert((*path).into(), None);
            }
        }
    }

    /// The source of a position in a stack trace.
    pub fn place(
        &mut self,
        position: Position,
        options: &MapOptions,
        remarks: &mut Remarks,
    ) -> Option<(String, u32, u32)> {
        let script = self.find(position.script, &[], options, remarks)?;
        let token = script.token(position)?;
        let file = script.source_paths(token, position.script)?.0;
        Some((file, token.get_src_line().checked_add(1)?, token.get_src_col().checked_add(1)?))
    }

    pub fn name(
        &self,
        function: &Function,
        texts: &Texts,
        sources: &mut SourceFiles,
    ) -> Option<Name> {
        let JitSymbol { tier, name, position } = JitSymbol::of(function, texts)?;
        let script = self.by_path.get(position.script)?.as_ref()?;
        let is_top_level = name.is_empty() && (position.line, position.column) == (1, 1);
        let map = &script.map.map;
        let (token, line, name) = if is_top_level {
            (
                map.tokens().find(|token| token.has_source() && map.get_source_count() == 1)?,
                0,
                "<top level>",
            )
        } else {
            let token = script.token(position)?;
            let name = if name.is_empty() {
                "<anonymous>"
            } else {
                script.original_name(name, position).unwrap_or(name)
            };
            (token, token.get_src_line().checked_add(1)?, name)
        };
        let (file, copy) = script.source_paths(token, position.script)?;
        let name = Name::in_module(file_stem(&file), name, Language::Mapped);
        sources.add_copy(&file, copy);
        let declared = Some(SourceLine { file, line });
        let column = token.get_src_col().saturating_add(1);
        let qualifiers = vec![
            line_qualifier(declared.as_ref()),
            bracketed(&format!("column {column}")),
            bracketed(tier),
            bracketed(&texts[function.symbol]),
        ];
        Some(Name { declared, qualifiers, column: if is_top_level { 0 } else { column }, ..name })
    }

    fn find(
        &mut self,
        path: &str,
        rivals: &[&str],
        options: &MapOptions,
        remarks: &mut Remarks,
    ) -> Option<&Script> {
        if !self.by_path.contains_key(path) {
            let local = local(&script_path(path), options);
            let script = match self.named_map(path, rivals) {
                Some(map) => {
                    Some(Script::new(read_source(&map.script).or_else(|| read_source(&local)), map))
                }
                None => read_source(&local).and_then(|text| {
                    let map = ScriptMap::discover(&local, &text, remarks)?;
                    Some(Script::new(Some(text), map.into()))
                }),
            };
            self.accounted_for.extend(script.iter().map(|script| script.map.path.clone()));
            self.by_path.insert(path.into(), script);
        }
        self.by_path[path].as_ref()
    }

    /// The map whose script's path ends most like this one, if no other pair fits as well.
    fn named_map(&self, path: &str, rivals: &[&str]) -> Option<Rc<ScriptMap>> {
        let fit = |map: &ScriptMap, path: &str| {
            common_suffix(&map.script.to_string_lossy(), &script_path(path))
        };
        let best = self.named.iter().max_by_key(|map| fit(map, path))?;
        let score = Some(fit(best, path)).filter(|&score| score > 0)?;
        let is_contested =
            self.named.iter().any(|map| map.script != best.script && fit(map, path) == score)
                || rivals.iter().any(|&rival| rival != path && fit(best, rival) >= score);
        (!is_contested).then(|| Rc::clone(best))
    }
}

impl Script {
    fn new(text: Option<Vec<u8>>, map: Rc<ScriptMap>) -> Self {
        let lines = text.iter().flat_map(|text| text.lines());
        Self {
            map,
            lines: lines.map(|line| line.to_str_lossy().encode_utf16().collect()).collect(),
        }
    }

    /// Whether a position is at a parenthesis or the start of a word, if that can be told.
    fn can_start_function(&self, position: &Position) -> bool {
        let Some(line) = self.lines.get(position.line as usize - 1) else {
            return self.lines.is_empty();
        };
        let at = position.column as usize - 1;
        (position.line, at) == (1, 0)
            || line.get(at).is_some_and(|&unit| {
                unit == u16::from(b'(')
                    || is_word_unit(unit) && !line[..at].last().copied().is_some_and(is_word_unit)
            })
    }

    fn token(&self, Position { line, column, .. }: Position) -> Option<Token<'_>> {
        let token = self.map.map.lookup_token(line - 1, column - 1)?;
        (token.get_dst_line() == line - 1 && token.has_source()).then_some(token)
    }

    /// The name before minifying, from the token that spells `name` just before a position.
    fn original_name(&self, name: &str, position: Position) -> Option<&str> {
        let name: Vec<_> = name.encode_utf16().collect();
        let before = |token: &Token| {
            self.token(Position {
                column: Some(token.get_dst_col()).filter(|&it| it > 0)?,
                ..position
            })
        };
        let is_the_name = |token: &Token| {
            let start = token.get_dst_col() as usize;
            let Some(line) = self.lines.get(position.line as usize - 1) else {
                return start + name.len() + 1 == position.column as usize;
            };
            let after = line.get(start..).and_then(|text| text.strip_prefix(&*name));
            start + 1 < position.column as usize
                && after.is_some_and(|after| !after.first().copied().is_some_and(is_word_unit))
        };
        std::iter::successors(self.token(position), before)
            .take(NAME_DISTANCE)
            .find(is_the_name)?
            .get_name()
    }

    /// A token's source file where the profile was recorded, and where it is on this machine.
    fn source_paths(&self, token: Token, recorded_script: &str) -> Option<(String, PathBuf)> {
        let source = token.get_source().filter(|source| !source.is_empty())?;
        let source = script_path(source);
        if source.contains("://") || source.starts_with('/') {
            return Some((source.clone(), source.into()));
        }
        let copy = resolve(&self.map.path, &source);
        let from_script = sourcemap::make_relative_path(
            &self.map.script.to_string_lossy(),
            &copy.to_string_lossy(),
        );
        Some((
            resolve(script_path(recorded_script).as_ref(), &from_script)
                .to_string_lossy()
                .into_owned(),
            copy,
        ))
    }
}

/// Node names a module by its URL, and any other script by its path.
fn script_path(script: &str) -> String {
    if script.starts_with("file://") { from_url(script) } else { script.to_owned() }
}

fn is_word_unit(unit: u16) -> bool {
    char::from_u32(unit.into()).is_none_or(|c| c.is_alphanumeric() || c == '_' || c == '$')
}
