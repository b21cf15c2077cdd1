//! What a function of a Nim program is, by its symbol and its nimcache.

use super::c_markers::{module_file, module_path};
use crate::demangle::nim::{
    AsyncPart, CType, Composites, Scheme, Symbol, TypeName, is_generated_file, is_hook,
    is_scaffolding,
};
use crate::demangle::{as_exported, is_word_byte, readable};
use crate::mapping::names::bindings::Match;
use crate::mapping::names::generated_c::{Generator, MadeFor};
use crate::mapping::names::name::SourceLine;
use crate::mapping::names::paths::file_stem;
use crate::mapping::names::subject::{Context, Subject};

const C_EXTENSIONS: &[&str] = &[".c", ".cc", ".cpp", ".cxx"];

pub struct Routine<'a> {
    pub kind: Kind,
    pub scheme: Scheme,
    /// One that Nim did not mangle has only a name, an id and an empty stem.
    pub symbol: Symbol<'a>,
    /// The likeliest name of the declaration that it belongs to.
    pub name: String,
    /// The mapping files spell the name so.
    pub is_name_exact: bool,
    /// Where the mapping files declare it.
    pub declared: Option<SourceLine>,
    /// Its definition, if the nimcache has exactly one.
    pub definition: Option<Match<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Written,
    Async(AsyncPart),
    /// A hook or a marker, unless the source shows that the user wrote it.
    ForType(Option<TypeName>),
    /// It starts the program or a module.
    Scaffolding,
}

impl<'a> Routine<'a> {
    /// `None` for a function that is not known to be Nim's.
    pub fn of(subject: &Subject<'a>, context: &Context) -> Option<Self> {
        let is_matched = subject.is_from(Generator::Nim);
        let program = context.programs.of(subject.function.object);
        let is_nim = is_matched || program.nim.is_nim || program.nim_scheme.is_some();
        let (scheme, symbol) = match parse(subject, context) {
            Some(parsed) => parsed,
            None if is_nim => {
                let name = as_exported(subject.symbol);
                // Anything but a C name is one that an earlier conversion has mapped.
                if !is_matched && !name.bytes().all(is_word_byte) {
                    return None;
                }
                (Scheme::V2, Symbol { name: name.into(), id: name, ..Symbol::default() })
            }
            None => return None,
        };
        let first = subject.matches.first().filter(|_| is_matched);
        let is_sole = |first: &&Match| {
            subject.matches.iter().all(|it| it.definition.symbol == first.definition.symbol)
        };
        let recorded = subject.recorded_name();
        let mut routine = Self {
            kind: Kind::Written,
            name: recorded.unwrap_or(&symbol.name).to_owned(),
            is_name_exact: recorded.is_some(),
            declared: if is_matched { subject.declared() } else { None },
            definition: first.filter(is_sole).copied(),
            scheme,
            symbol,
        };
        routine.classify(subject, context);
        Some(routine)
    }

    pub fn is_mangled(&self) -> bool {
        !self.symbol.stem.is_empty()
    }

    fn classify(&mut self, subject: &Subject, context: &Context) {
        let in_c =
            subject.matches.iter().find(|it| it.unit.is_c() && it.unit.generator == Generator::Nim);
        let made_for = in_c.and_then(|it| Some((it, it.definition.made_for.as_deref()?)));
        let is_marker = self.name.starts_with("Marker_ty");
        match made_for {
            Some((found, MadeFor::Type(in_c))) => {
                // Overloads that perf has merged are for several types.
                let in_c = in_c.clone().filter(|_| self.definition.is_some());
                let in_symbol = self.symbol.first_type().filter(|_| is_hook(&self.name));
                let module = module_path(found.unit).unwrap_or_default();
                self.belong_to_type(in_symbol.or(in_c), file_stem(&module));
            }
            Some((found, &MadeFor::AsyncProc(part, index))) if self.definition.is_some() => {
                let proc = &found.unit.definitions[index];
                let name = self.scheme.parse(&proc.symbol).map(|it| it.name);
                let name = name.or_else(|| Some(self.symbol.async_part()?.1));
                // A debug build has no marker in the proc, but those in its body tell the file.
                let declared = proc.declared.or_else(|| module_file(found.unit));
                self.belong_to_proc(part, name.unwrap_or_else(|| proc.symbol.clone()));
                self.declared = declared.map(|spot| found.unit.place(spot));
            }
            _ if let Some((part, name)) = self.async_part(subject, context) => {
                self.belong_to_proc(part, name);
            }
            None if in_c.is_none() && self.declared.is_none() => {
                if is_hook(&self.name) {
                    let in_cpp =
                        || first_cpp_parameter(&context.symbols.texts[subject.function.symbol]);
                    self.belong_to_type(
                        self.symbol.first_type().or_else(in_cpp),
                        self.symbol.owner,
                    );
                } else if is_marker || self.name == "rttiDestroy" {
                    self.belong_to_type(None, "");
                }
            }
            _ => {}
        }
        if self.declared.is_none() && !self.is_mangled() && is_scaffolding(&self.name) {
            self.kind = Kind::Scaffolding;
        }
    }

    fn async_part(&self, subject: &Subject, context: &Context) -> Option<(AsyncPart, String)> {
        self.symbol.async_part().or_else(|| {
            let proc = self.symbol.async_proc_of_iterator()?;
            let files =
                context.lines()[subject.id].iter().map(|&(file, _)| &context.symbols.texts[file]);
            let declared = self.declared.iter().map(|place| &*place.file);
            let mut files = files.chain(declared).chain([subject.file]);
            files.any(|file| file.ends_with("asyncmacro.nim")).then_some((AsyncPart::Body, proc))
        })
    }

    fn belong_to_proc(&mut self, part: AsyncPart, name: String) {
        (self.kind, self.name, self.is_name_exact) = (Kind::Async(part), name, false);
        self.declared = None;
    }

    /// A hook is written into the C of its type's module, and its symbol has that for its owner.
    fn belong_to_type(&mut self, mut ty: Option<TypeName>, module: &str) {
        if let Some(ty) = ty.as_mut().filter(|ty| ty.module.is_empty()) {
            ty.module = module.to_owned();
        }
        self.kind = Kind::ForType(ty);
    }
}

/// The symbols of `nim cpp` have the types of the C.
fn first_cpp_parameter(symbol: &str) -> Option<TypeName> {
    let name = readable(symbol.as_bytes());
    CType::starting(name.split_once('(')?.1).of_hook(&Composites::default())
}

/// A function's symbol in pieces, if it is one that Nim made.
fn parse<'s>(subject: &Subject<'s>, context: &Context) -> Option<(Scheme, Symbol<'s>)> {
    let object = subject.function.object;
    if subject.is_from(Generator::Nim) {
        let scheme = *context.bindings.nim_schemes.get(&object)?;
        return Some((scheme, scheme.parse(subject.symbol)?));
    }
    let scheme = context.programs.of(object).nim_scheme?;
    let symbol = scheme.parse(subject.symbol)?;
    // The C or C++ that a Nim program links may have symbols of the same shape.
    let is_foreign = C_EXTENSIONS.iter().any(|end| subject.file.ends_with(end))
        && !is_generated_file(subject.file)
        || scheme == Scheme::Itanium && subject.file.contains("/c++/");
    (symbol.is_telltale || !is_foreign).then_some((scheme, symbol))
}
