//! The functions and files that the page refers to, numbered as they are met.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::payload::{File, Function};
use crate::io::printable;
use crate::model::{FunctionId, Id, IdVec, Table, TextId, typed_id};
use crate::paths::{file_name, shorten_path};
use crate::reports::Report;
use crate::reports::color::{Color, NEUTRAL};
use crate::reports::label::parts;
use crate::reports::svg::SMALL_CALLS;
use crate::reports::source_text::{SourceTexts, shown_line};
use crate::views::{Item, Location};

/// Lines of text before and after each one with a cost. `page/lines.js` shows as many.
const CONTEXT_LINES: u32 = 4;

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
        let functions = items.iter().map(|(_, &item)| self.describe(item)).collect();
        (functions, self.files.iter().map(|(_, &file)| self.describe_file(file)).collect())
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
        let name = printable(symbols.name(function));
        let mut parts = parts(&name);
        if parts == [&*name] {
            parts.clear();
        }
        let Location { file, line } = self.report.views.location(function);
        Function {
            name,
            parts,
            is_heading: false,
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
        let Some((lines, _function)) = self.lines.get(&file) else { return described };
        match sources.text(path) {
            Some(text) => described.text = Some(excerpt(&text, lines)),
            None if sources.is_withheld(path) => {
                described.note = Some("withheld: private, or not named like source code".into());
            }
            None => described.note = Some("source not found".into()),
        }
        described
    }
}

/// The lines of a text that are near some others.
fn excerpt(text: &[u8], lines: &BTreeSet<u32>) -> BTreeMap<u32, String> {
    let is_near = |line: u32| {
        let around = line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES);
        lines.range(around).next().is_some()
    };
    let near = (1..).zip(text.lines()).filter(|&(line, _)| is_near(line));
    near.map(|(line, text)| (line, printable(shown_line(text).trim_end()).into_owned())).collect()
}
