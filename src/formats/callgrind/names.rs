//! Compressed names, and the recursion level and callers that Valgrind appends to a function's.

use std::num::NonZeroU32;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::UNKNOWN;
use super::lex::compression_id;
use crate::model::{IdVec, NodeId, ObjectId, Symbols, TextId, Texts, typed_id};

/// A name that ids would spell out longer than this stays as it is written.
const MAX_EXPANDED_BYTES: usize = 1 << 16;

typed_id!(pub NameId);

/// A function's name on an `fn=` line, taken apart.
#[derive(Clone, Copy)]
pub struct FunctionName {
    pub symbol: TextId,
    pub level: u32,
    pub context: TextId,
    pub variant: Option<NonZeroU32>,
    /// The node that the name last stood for, in that object and file.
    pub resolved: Option<(ObjectId, TextId, NodeId)>,
}

/// Values by id. Producers count up from 1, so most ids index a vector.
#[derive(Default)]
struct Ids<T> {
    small: Vec<Option<T>>,
    large: HashMap<u64, T>,
}

impl<T: Copy> Ids<T> {
    const SMALL: u64 = 1 << 20;

    #[inline]
    fn get(&self, id: u64) -> Option<T> {
        if id < Self::SMALL { *self.small.get(id as usize)? } else { self.large.get(&id).copied() }
    }

    fn insert(&mut self, id: u64, value: T) {
        if id >= Self::SMALL {
            self.large.insert(id, value);
            return;
        }
        self.small.resize(self.small.len().max(id as usize + 1), None);
        self.small[id as usize] = Some(value);
    }
}

/// What the ids of a file stand for. An id may be defined again.
#[derive(Default)]
pub struct Names {
    pub functions: IdVec<NameId, FunctionName>,
    function_ids: Ids<NameId>,
    uncompressed: HashMap<TextId, NameId>,
    files: Ids<TextId>,
    objects: Ids<ObjectId>,
    /// By the id of a function that is yet to be defined.
    pub variants: HashMap<u64, NonZeroU32>,
    /// Whether a name may end in a chain of callers. Only Valgrind writes those.
    pub has_contexts: bool,
    /// The callers are dropped, which adds up all the contexts of a function.
    pub needs_no_contexts: bool,
    /// Some name had callers, which were dropped.
    pub dropped_contexts: bool,
    /// An id was used that nothing had defined.
    pub met_undefined: bool,
}

impl Names {
    #[inline]
    pub fn file(&mut self, texts: &mut Texts, id: Option<u64>, name: &[u8]) -> TextId {
        let define = || texts.intern_bytes(known(name));
        look_up(&mut self.files, id, name, define).unwrap_or_else(|| self.undefined())
    }

    pub fn object(&mut self, symbols: &mut Symbols, id: Option<u64>, name: &[u8]) -> ObjectId {
        let define = || symbols.object(known(name));
        look_up(&mut self.objects, id, name, define).unwrap_or_else(|| self.undefined())
    }

    #[inline]
    pub fn function(&mut self, texts: &mut Texts, id: Option<u64>, name: &[u8]) -> NameId {
        if let (Some(id), []) = (id, name)
            && let Some(known) = self.function_ids.get(id)
        {
            return known;
        }
        self.spelled_function(texts, id, name)
    }

    #[inline(never)]
    fn spelled_function(&mut self, texts: &mut Texts, id: Option<u64>, name: &[u8]) -> NameId {
        match id {
            Some(id) if name.is_empty() => {
                self.met_undefined = true;
                self.define(texts, id, &format!("{UNKNOWN} ({id})"))
            }
            Some(id) => self.define(texts, id, &name.to_str_lossy()),
            None => {
                let name = if name.is_empty() { UNKNOWN.into() } else { name.to_str_lossy() };
                let whole = texts.intern(&name);
                if let Some(&known) = self.uncompressed.get(&whole) {
                    return known;
                }
                let added = self.add(texts, &name);
                *self.uncompressed.entry(whole).or_insert(added)
            }
        }
    }

    /// The node that a function's id last stood for, and the file with an id.
    pub fn known(&self, function: u64, file: u64) -> Option<(NodeId, TextId)> {
        let (.., node) = self.functions[self.function_ids.get(function)?].resolved?;
        Some((node, self.files.get(file)?))
    }

    fn define(&mut self, texts: &mut Texts, id: u64, name: &str) -> NameId {
        let expanded = self.expand_ids(texts, name);
        let name = self.add(texts, expanded.as_deref().unwrap_or(name));
        self.functions[name].variant = self.variants.remove(&id);
        self.function_ids.insert(id, name);
        name
    }

    fn add(&mut self, texts: &mut Texts, name: &str) -> NameId {
        let (symbol, level, mut context) = split(name, self.has_contexts);
        if self.needs_no_contexts && !context.is_empty() {
            (self.dropped_contexts, context) = (true, "");
        }
        let (symbol, context) = (texts.intern(symbol), texts.intern(context));
        self.functions.push(FunctionName { symbol, level, context, variant: None, resolved: None })
    }

    /// Spells out the `(3)'2'(1)` of `--compress-mangled=yes`.
    fn expand_ids(&self, texts: &Texts, name: &str) -> Option<String> {
        if !self.has_contexts || compression_id(name.as_bytes()).is_none() || !name.contains('\'') {
            return None;
        }
        let parts = name.split('\'').map(|part| match compression_id(part.as_bytes()) {
            Some((id, length)) if length == part.len() => {
                Some(&texts[self.functions[self.function_ids.get(id)?].symbol])
            }
            _ => part.parse::<u32>().is_ok().then_some(part),
        });
        let parts = parts.collect::<Option<Vec<_>>>()?;
        (parts.iter().map(|part| part.len()).sum::<usize>() <= MAX_EXPANDED_BYTES)
            .then(|| parts.join("'"))
    }

    fn undefined<T: Default>(&mut self) -> T {
        self.met_undefined = true;
        T::default()
    }
}

fn known(name: &[u8]) -> &[u8] {
    if name == UNKNOWN.as_bytes() { b"" } else { name }
}

#[inline]
fn look_up<T: Copy>(
    table: &mut Ids<T>,
    id: Option<u64>,
    name: &[u8],
    define: impl FnOnce() -> T,
) -> Option<T> {
    if let (Some(id), []) = (id, name) {
        return table.get(id);
    }
    let value = define();
    if let Some(id) = id {
        table.insert(id, value);
    }
    Some(value)
}

/// Splits `f'2'g'main` into `f`, 2 and `'g'main`.
fn split(name: &str, has_contexts: bool) -> (&str, u32, &str) {
    let level_of = |digits: &str| {
        digits.parse().ok().filter(|&level| level > 1 && !digits.starts_with(['+', '0']))
    };
    if !has_contexts {
        let marked =
            name.rsplit_once('\'').and_then(|(symbol, digits)| Some((symbol, level_of(digits)?)));
        let (symbol, level) = marked.filter(|(symbol, _)| !symbol.is_empty()).unwrap_or((name, 1));
        return (symbol, level, "");
    }
    let (symbol, suffix) = name.split_at(first_link_length(name));
    let marked = suffix.get(1..).unwrap_or_default();
    let (digits, rest) = marked.split_at(marked.bytes().take_while(u8::is_ascii_digit).count());
    match level_of(digits) {
        Some(level) if rest.is_empty() || rest.starts_with('\'') => (symbol, level, rest),
        _ => (symbol, 1, suffix),
    }
}

/// The symbols in a chain of callers such as `'g'main`.
pub fn callers(mut context: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = context.strip_prefix('\'')?;
        let caller;
        (caller, context) = rest.split_at(first_link_length(rest));
        Some(caller)
    })
}

/// The length of the first name in a chain. Apostrophes within a name, as in `Iter<'_>`,
/// `&'static str`, `::'lambda'(int)` or Haskell's `go'`, do not end it.
fn first_link_length(chain: &str) -> usize {
    let bytes = chain.as_bytes();
    let mut in_quotes = false;
    for at in memchr::memchr_iter(b'\'', bytes) {
        let rest = &bytes[at + 1..];
        if std::mem::take(&mut in_quotes) || matches!(rest, [] | [b'\'', ..]) {
            continue;
        }
        let is_in_name = match bytes[..at] {
            [] | [.., b':' | b' ' | b',' | b'<' | b'&' | b'('] => !ends_in_operator(&chain[..at]),
            _ => false,
        };
        if !is_in_name {
            return at;
        }
        let word = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        in_quotes = rest.get(word) == Some(&b'\'');
    }
    chain.len()
}

/// Whether the punctuation at the end of this text completes a name, as in `f() const &`.
fn ends_in_operator(text: &str) -> bool {
    let word = text.trim_end_matches(['<', '&', ',', ' ']);
    let is_qualifier =
        text.ends_with('&') && [")", "const", "volatile"].iter().any(|end| word.ends_with(end));
    is_qualifier || word.ends_with("operator")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apostrophes_in_real_names_are_not_separators() {
        let names = [
            "main",
            "(below main)",
            "<core::fmt::Formatter<'_> as Write>::write_str",
            "f::<&'static str, for<'a, 'b> fn(&'a u8)>",
            "run()::'lambda'(int)::operator()(int) const",
            "void each<run()::'lambda0'()>(int)",
            "Text::size() const &",
            "Text::take() &&",
            "Key::operator<",
            "go'",
        ];
        for name in names {
            assert_eq!(split(name, true), (name, 1, ""));
            assert_eq!(split(&format!("{name}'2"), true), (name, 2, ""));
            for caller in names {
                let context = format!("'{caller}'main");
                assert_eq!(split(&format!("{name}{context}"), true), (name, 1, &*context));
                assert_eq!(split(&format!("{name}'3{context}"), true), (name, 3, &*context));
                assert_eq!(callers(&context).collect::<Vec<_>>(), [caller, "main"]);
            }
        }
    }

    #[test]
    fn other_producers_have_levels_but_no_callers() {
        assert_eq!(split("it's", false), ("it's", 1, ""));
        assert_eq!(split("it's'2", false), ("it's", 2, ""));
    }
}
