//! The functions and files that the page refers to, numbered as they are met.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::payload::{File, Function};
use crate::io::{parallel, printable};
use crate::model::{FunctionId, Id, IdVec, ObjectKind, Table, TextId, typed_id};
use crate::paths::{file_name, shorten_path};
use crate::reports::Report;
use crate::reports::color::{Color, NEUTRAL};
use crate::reports::label::parts;
use crate::reports::source_text::{SourceTexts, line_or_end};
use crate::reports::svg::SMALL_CALLS;
use crate::views::{Item, Location};

/// Lines of text before and after each one with a cost. `page/lines.js` has this and the next too.
const CONTEXT_LINES: u32 = 3;
/// The longest stretch with no cost that is shown whole.
const LONGEST_GAP: u32 = 24;
/// More names are worth cutting up on all cores.
const MANY_NAMES: usize = 500;

typed_id!(Number);

pub struct Catalog<'a, 'p> {
    report: &'a Report<'a, 'p>,
    items: Table<Number, Item>,
    /// Saves hashing for each node of a tree.
    of_function: IdVec<FunctionId, Option<u32>>,
    of_name: HashMap<TextId, u32>,
    files: Table<Number, TextId>,
    /// For each file, the lines that are listed, and a function that has some of them.
    lines: HashMap<TextId, (BTreeSet<u32>, FunctionId)>,
}

impl<'a, 'p> Catalog<'a, 'p> {
    pub fn new(report: &'a Report<'a, 'p>) -> Self {
        let of_function = report.profile.symbols.functions.map(|_| None);
        let (items, of_name, files, lines) = Default::default();
        let mut catalog = Self { report, items, of_function, of_name, files, lines };
        catalog.item(Item::All);
        catalog.file(TextId::EMPTY);
        catalog
    }

    #[inline]
    pub fn item(&mut self, item: Item) -> u32 {
        match item {
            Item::Function(function) => self.function(function),
            heading => self.items.intern(heading).0,
        }
    }

    #[inline]
    pub fn function(&mut self, function: FunctionId) -> u32 {
        *self.of_function[function].get_or_insert_with(|| {
            let number = self.items.intern(Item::Function(function)).0;
            self.of_name.insert(self.report.profile.symbols.functions[function].name, number);
            number
        })
    }

    /// Anything that has this name.
    pub fn named(&mut self, name: TextId) -> u32 {
        self.of_name.get(&name).copied().unwrap_or_else(|| self.item(Item::Command(name)))
    }

    /// The file of one of a function's lines, whose text is then wanted.
    pub fn file_of_line(&mut self, function: FunctionId, file: TextId, line: u32) -> u32 {
        if self.report.options.with_source && line > 0 {
            let (lines, _) = self.lines.entry(file).or_insert((BTreeSet::new(), function));
            let declaration = self.report.views.location(function);
            lines.insert(line);
            if declaration.file == file && declaration.line > 0 {
                lines.insert(declaration.line);
            }
        }
        self.file(file)
    }

    pub fn finish(mut self) -> (Vec<Function<'p>>, Vec<File<'p>>) {
        let items = std::mem::take(&mut self.items);
        let mut functions: Vec<_> = items.iter().map(|(_, &item)| self.describe(item)).collect();
        let parts = parallel::map(&functions, functions.len() > MANY_NAMES, |it| parts(&it.name));
        for (function, parts) in functions.iter_mut().zip(parts) {
            if !function.is_heading && parts != [&*function.name] {
                function.parts = parts;
            }
        }
        let files: Vec<_> = self.files.iter().map(|(_, &file)| self.describe_file(file)).collect();
        for function in &mut functions {
            let File { path, short, .. } = &files[function.file as usize];
            function.is_library |= short != path;
        }
        (functions, files)
    }

    fn file(&mut self, file: TextId) -> u32 {
        self.files.intern(file).index() as u32
    }

    fn describe(&mut self, item: Item) -> Function<'p> {
        let symbols = &self.report.profile.symbols;
        let heading = |name| Function {
            name: printable(name),
            parts: Vec::new(),
            is_heading: true,
            is_library: false,
            file: 0,
            line: 0,
            object: "".into(),
            color: NEUTRAL.into(),
        };
        let function = match item {
            Item::All => return heading("all"),
            Item::SmallCalls => return heading(SMALL_CALLS),
            Item::Command(name) => return heading(&symbols.texts[name]),
            Item::Function(function) => function,
        };
        let Location { file, line } = self.report.views.location(function);
        Function {
            name: printable(symbols.name(function)),
            parts: Vec::new(),
            is_heading: false,
            is_library: symbols.object_of(function).kind == ObjectKind::Library,
            file: self.file(file),
            line,
            object: printable(file_name(symbols.object_path(function))),
            color: Color::of_function(symbols, function).into(),
        }
    }

    fn describe_file(&self, file: TextId) -> File<'p> {
        let path = &self.report.profile.symbols.texts[file];
        let (short, sources) = (shorten_path(path), SourceTexts(&self.report.profile.metadata));
        let mut described =
            File { path: printable(path), short: printable(short), text: None, note: None };
        let Some((lines, function)) = self.lines.get(&file) else { return described };
        match sources.text(path) {
            Some(text) => {
                let object = self.report.profile.symbols.object_path(*function);
                self.report.check_age_of_source(path, object);
                described.text = Some(excerpt(&text, lines));
                described.note = sources.is_newer_than(path, object).map(|older| {
                    format!("newer than {older}: costs may be beside the wrong lines")
                });
            }
            None if sources.is_withheld(path) => {
                described.note = Some("withheld: private, or not named like source code".into());
            }
            None => described.note = Some("source not found".into()),
        }
        described
    }
}

/// Some lines of a text, with those around and between them.
fn excerpt(text: &[u8], lines: &BTreeSet<u32>) -> BTreeMap<u32, String> {
    let source: Vec<_> = text.lines().collect();
    let is_near = |&line: &u32| {
        let above = lines.range(..=line).next_back().map_or(u32::MAX, |above| line - above);
        let below = lines.range(line..).next().map_or(u32::MAX, |below| below - line);
        above.min(below) <= CONTEXT_LINES || above.saturating_add(below) <= LONGEST_GAP
    };
    let shown = (1..=source.len() as u32).filter(is_near).chain(lines.iter().copied());
    let text_of = |line| printable(line_or_end(&source, line).trim_end()).into_owned();
    shown.map(|line| (line, text_of(line))).collect()
}
