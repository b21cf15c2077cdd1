//! The functions in Nim's C that the compiler or the `async` macro wrote, and what each is for.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;

use memchr::{memchr_iter, memmem};

use crate::demangle::is_word_byte;
use crate::demangle::nim::{AsyncPart, CType, Composites, TypeName, lookup_key};
use crate::mapping::names::generated_c::{Definition, MadeFor, Marker, Spot, Unit};

/// The start of the escaped name of each hook.
const HOOKS: &[&str] =
    &["eqdestroy", "eqcopy", "eqsink", "eqtrace", "eqwasMoved", "eqdup", "eqdeep"];
/// What the compiler calls the first parameter of a hook, before and from Nim 2.0.
const HOOK_PARAMETERS: &[&str] = &["dest", "dest_p0", "src_p0"];
/// How a closure iterator that yields futures starts, in the standard library's and Chronos' macro.
const ASYNC_BODY: &str = "N_CLOSURE(tyObject_FutureBase";

/// Sets [`Definition::made_for`], and drops the markers that are a hook's and not a statement's.
pub fn classify(unit: &mut Unit, text: &[u8]) {
    let code = Code { text, line_starts: OnceCell::new(), composites: OnceCell::new() };
    let has_async = memmem::find(text, ASYNC_BODY.as_bytes()).is_some();
    // A proc follows its parts, and a callback its closure, so the last is classified first.
    for index in (0..unit.definitions.len()).rev() {
        let made_for = for_type(unit, &unit.definitions[index], &code).map(MadeFor::Type);
        let made_for = made_for.or_else(|| has_async.then(|| async_part(unit, index, &code))?);
        unit.definitions[index].made_for = made_for.map(Box::new);
    }
    unmark_hook_calls(unit, &code);
}

/// A debug build marks the call of a hook with the line that first needed the hook.
fn unmark_hook_calls(unit: &mut Unit, code: &Code) {
    for definition in &unit.definitions {
        let before = |line| unit.markers.partition_point(|marker| marker.at < line);
        let inside = before(definition.lines.start)..before(definition.lines.end);
        let markers = &mut unit.markers[inside];
        let Some(first) = markers.iter().filter_map(|it| it.spot).find(|it| it.line > 0) else {
            continue;
        };
        let is_elsewhere = |spot: &Spot| spot.file != first.file || spot.line < first.line;
        let of_hook = |marker: &Marker| {
            let calls_hook = || HOOKS.iter().any(|hook| code.line(marker.at).contains_str(hook));
            marker.spot.filter(|spot| is_elsewhere(spot) && calls_hook())
        };
        let hooks: Vec<_> = markers.iter().filter_map(of_hook).collect();
        for marker in markers {
            marker.spot.take_if(|spot| hooks.contains(spot));
        }
    }
}

/// The type of a hook or a marker, which may be unknown.
fn for_type(unit: &Unit, definition: &Definition, code: &Code) -> Option<Option<TypeName>> {
    let symbol = &*definition.symbol;
    let name = lookup_key(symbol).1;
    if name.starts_with("Marker_ty") || name.starts_with("rttiDestroy") {
        // These take an untyped pointer, and cast it first of all.
        let body = code.text_of(definition).split_once('{')?.1;
        let start = ["tyObject_", "tySequence_", "tyTuple_", "tyArray_", "tyProc_"]
            .iter()
            .filter_map(|kind| body.find(kind))
            .min();
        let ty = start.and_then(|at| CType::starting(&body[at..]).pointee(code.composites()));
        return Some(
            ty.map(|ty| if name.starts_with("Marker_tyRef") { ty.behind("ref") } else { ty }),
        );
    }
    if !HOOKS.iter().any(|hook| name.starts_with(hook)) {
        return None;
    }
    let parameters = code.text_of(definition).split_once(symbol)?.1.trim_start_matches([')', '(']);
    let first = parameters.split([',', ')']).next()?;
    let is_below_head = |spot: Spot| {
        definition.declared.is_none_or(|head| spot.file == head.file && spot.line > head.line)
    };
    let mut spots = unit.markers_in(definition).iter().filter_map(|marker| marker.spot);
    let has_statements = definition.name.is_some() || spots.any(is_below_head);
    if has_statements || !HOOK_PARAMETERS.contains(&first.rsplit(' ').next()?) {
        return None;
    }
    Some(CType::starting(first).of_hook(code.composites()))
}

fn async_part(unit: &Unit, index: usize, code: &Code) -> Option<MadeFor> {
    let definition = &unit.definitions[index];
    let name = lookup_key(&definition.symbol).1;
    let head = code.text_of(definition).split_once(&definition.symbol)?.0;
    let is_in_macro =
        definition.declared.is_none_or(|it| unit.place(it).file.ends_with("asyncmacro.nim"));
    let part = if head.contains(ASYNC_BODY) && !name.starts_with("colonanonymous") {
        AsyncPart::Body
    } else if name.contains("NimAsyncContinue") {
        AsyncPart::Callback
    } else if name.starts_with("colonanonymous") && is_in_macro {
        AsyncPart::Resumption
    } else {
        return None;
    };
    // A nested routine is written out when the one around it first mentions it.
    let user = code.first_user(unit, index)?;
    match (part, unit.definitions[user].made_for.as_deref()) {
        (AsyncPart::Resumption, Some(&MadeFor::AsyncProc(AsyncPart::Callback, proc))) => {
            Some(MadeFor::AsyncProc(part, proc))
        }
        (AsyncPart::Resumption, _) | (_, Some(_)) => None,
        // A user's own iterator over futures has a name of its own.
        (_, None) => {
            let proc = lookup_key(&unit.definitions[user].symbol).1;
            let stem = proc.trim_start_matches("colon").split("__").next()?.trim_end_matches('_');
            (name.starts_with(stem) || is_in_macro).then_some(MadeFor::AsyncProc(part, user))
        }
    }
}

/// A C file's text, with indices that are made only if it has such functions.
struct Code<'a> {
    text: &'a [u8],
    line_starts: OnceCell<Vec<usize>>,
    composites: OnceCell<Composites<'a>>,
}

impl<'a> Code<'a> {
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = memchr_iter(b'\n', self.text).map(|end| end + 1);
            // Lines count from 1.
            [0, 0].into_iter().chain(later).chain([self.text.len()]).collect()
        })
    }

    fn line(&self, number: u32) -> &'a [u8] {
        let starts = self.line_starts();
        &self.text[starts[number as usize]..starts[number as usize + 1]]
    }

    fn bytes_of(&self, definition: &Definition) -> Range<usize> {
        let starts = self.line_starts();
        starts[definition.lines.start as usize]..starts[definition.lines.end as usize]
    }

    /// Nim escapes all that is not ASCII, so other text is from an `emit` pragma.
    fn text_of(&self, definition: &Definition) -> &'a str {
        self.text[self.bytes_of(definition)].to_str().unwrap_or_default()
    }

    /// The first later definition that mentions this one.
    fn first_user(&self, unit: &Unit, index: usize) -> Option<usize> {
        let definition = &unit.definitions[index];
        let start = self.bytes_of(definition).end;
        let mut mentions = memmem::find_iter(&self.text[start..], &definition.symbol);
        let goes_on = |at: usize| self.text.get(at).is_some_and(|&byte| is_word_byte(byte));
        let at = start + mentions.find(|at| !goes_on(start + at + definition.symbol.len()))?;
        let user = unit.definitions.partition_point(|it| self.bytes_of(it).end <= at);
        (user < unit.definitions.len()).then_some(user)
    }

    fn composites(&self) -> &Composites<'a> {
        self.composites.get_or_init(|| self.read_composites())
    }

    fn read_composites(&self) -> Composites<'a> {
        let mut composites = Composites::default();
        let structs = memmem::find_iter(self.text, "struct ty").map(|at| &self.text[at..]);
        for text in structs {
            let Some(open) = text.find_byteset("{;").filter(|&at| text[at] == b'{') else {
                continue;
            };
            let close = text.find_byte(b'}').unwrap_or(text.len());
            let Ok(text) = text[..close.max(open)].to_str() else { continue };
            let Some((head, fields)) = text.split_once('{') else { continue };
            let (name, fields) = (CType::starting(head).name, fields.split(';'));
            let (name, mark) = match name {
                _ if name.starts_with("tyTuple") => (name, " Field"),
                _ if name.starts_with("tySequence") => {
                    (name.trim_end_matches("_Content"), " data[")
                }
                _ => continue,
            };
            let parts: Vec<_> =
                fields.filter(|it| it.contains(mark)).map(CType::starting).collect();
            if !parts.is_empty() {
                composites.insert(name, parts);
            }
        }
        composites
    }
}
