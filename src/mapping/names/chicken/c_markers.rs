//! What CHICKEN's C says of the source: a name above each function, and which function makes its
//! closure. The comment also lists the scopes, but stops at 20, and loses them in a lambda.

use std::path::Path;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::demangle::chicken::{Kind, is_evidence, kind, restarted_by, split_module};
use crate::demangle::is_word_byte;
use crate::mapping::names::generated_c::{Procedure, Translation, Unit, line_directives};

/// Procedures that are nested more deeply get no name.
const MAX_NESTING: usize = 64;

pub fn detect(head: &[u8]) -> bool {
    source_name(head).is_some()
}

fn source_name(text: &[u8]) -> Option<&[u8]> {
    let line = text.strip_prefix(b"/* Generated from ")?.lines().next()?;
    line.strip_suffix(b" by the CHICKEN compiler")
}

pub fn read(path: &Path, text: &[u8]) -> Unit {
    let unit = line_directives::read_functions(path, text);
    let functions = Functions::read(&unit, text);
    let mut procedures = HashMap::default();
    for definition in &unit.definitions {
        functions.resolve(&definition.symbol, &mut procedures);
    }
    let files = vec![source_name(text).unwrap_or_default().to_str_lossy().into_owned()];
    let procedures = procedures.into_iter().filter_map(|(it, owner)| Some((it.to_owned(), owner?)));
    let translation = Some(Translation::Chicken(procedures.collect()));
    Unit { files, translation, ..unit }
}

#[derive(Default)]
struct Functions<'a> {
    names: HashMap<&'a str, &'a str>,
    /// The function that makes each one's closure.
    creators: HashMap<&'a str, &'a str>,
    globals: HashSet<&'a str>,
}

impl<'a> Functions<'a> {
    fn read(unit: &'a Unit, text: &'a [u8]) -> Self {
        let mut functions = Self::default();
        let mut comment = None;
        for (line, number) in text.lines().zip(1..) {
            let Ok(line) = line.to_str() else { continue };
            let Some(definition) = unit.definition_at(number) else {
                comment = line.strip_prefix("/* ").and_then(|rest| rest.strip_suffix(" */"));
                continue;
            };
            let symbol = &*definition.symbol;
            if number == definition.lines.start {
                let name =
                    comment.take().map(|it| it.split_once(" in ").map_or(it, |(name, _)| name));
                functions.names.extend(name.map(|name| (symbol, name)));
                continue;
            }
            let assigned =
                line.split_once("/* (set! ").and_then(|(_, it)| it.split_once(" ...) */"));
            functions.globals.extend(assigned.map(|(name, _)| name));
            for rest in line.split("=(C_word)").skip(1) {
                functions.creators.entry(first_word(rest)).or_insert(symbol);
            }
        }
        functions
    }

    /// Finds the procedure of a function, and on the way those of its creators.
    fn resolve(&self, symbol: &'a str, known: &mut HashMap<&'a str, Option<Procedure>>) {
        let (mut chain, mut next) = (Vec::new(), Some(symbol));
        while let Some(symbol) = next.filter(|symbol| !known.contains_key(symbol)) {
            known.insert(symbol, None);
            chain.push(symbol);
            next = self.creator(symbol);
        }
        for symbol in chain.into_iter().rev() {
            let outer = self.creator(symbol).and_then(|creator| known.get(creator)?.as_ref());
            known.insert(symbol, self.procedure(symbol, outer));
        }
    }

    fn creator(&self, symbol: &'a str) -> Option<&'a str> {
        restarted_by(symbol).or_else(|| self.creators.get(symbol).copied())
    }

    fn procedure(&self, symbol: &str, outer: Option<&Procedure>) -> Option<Procedure> {
        let starting_here =
            |module: &str, path| Procedure { entry: symbol.into(), module: module.into(), path };
        if is_evidence(symbol) {
            return Some(starting_here("", Vec::new()));
        }
        if restarted_by(symbol).is_some() {
            return outer.cloned();
        }
        let name = *self.names.get(symbol)?;
        if let Some((module, name)) = split_module(name) {
            return Some(starting_here(module, vec![name.into()]));
        }
        if self.globals.contains(name) {
            return Some(starting_here("", vec![name.into()]));
        }
        let name = match kind(name) {
            Kind::Piece => return outer.cloned(),
            Kind::Lambda => "<lambda>",
            Kind::Named => name,
        };
        let (module, scopes) = outer.map_or(("", &[][..]), |outer| (&outer.module, &outer.path));
        let path = scopes.iter().cloned().chain([name.into()]);
        (scopes.len() < MAX_NESTING).then(|| starting_here(module, path.collect()))
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_word_byte(byte)).count()]
}
