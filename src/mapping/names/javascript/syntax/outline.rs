//! The functions and classes of a text. All places are offsets in bytes.

use std::borrow::Cow;
use std::ops::Range;

pub const ANONYMOUS: &str = "<anonymous>";

/// How many parts of a name such as `a.b.c` are shown, from its end.
const MAX_PARTS: usize = 6;
/// A longer key, as a computed one may be, is cut.
const MAX_PART_CHARACTERS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefinitionKind {
    Function,
    Getter,
    Setter,
    Class,
}

/// A function or a class. In `const f = async (x) => x` it is declared at `const`, starts at
/// `async`, has its parameters at `(` and its body at the last `x`.
#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    pub declared: usize,
    pub start: usize,
    /// For a class, its start.
    pub parameters: usize,
    pub body: usize,
    pub end: usize,
    /// The last part of its name.
    pub(super) name: Option<usize>,
    /// The part that V8 ends its name with.
    pub(super) runtime_name: Option<usize>,
    pub(super) parent: Option<usize>,
}

/// An identifier or a key, and the part before it in a name.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub span: Range<usize>,
    pub owner: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Sorted by where they are declared.
    pub(super) definitions: Vec<Definition>,
    pub(super) parts: Vec<Part>,
}

impl Outline {
    /// The innermost definition that an offset is in, from where it is declared.
    pub fn declared_around(&self, offset: usize) -> Option<&Definition> {
        self.candidates(offset).find(|it| offset < it.end)
    }

    /// The innermost definition that an offset is in, from its start.
    pub fn around(&self, offset: usize) -> Option<&Definition> {
        self.candidates(offset).find(|it| (it.start..it.end).contains(&offset))
    }

    fn candidates(&self, offset: usize) -> impl Iterator<Item = &Definition> {
        let passed = self.definitions.partition_point(|it| it.declared <= offset);
        std::iter::successors(self.definitions[..passed].last(), |it| self.parent(it))
    }

    pub fn parent(&self, definition: &Definition) -> Option<&Definition> {
        definition.parent.map(|parent| &self.definitions[parent])
    }

    /// Where the last part of a definition's name stands.
    pub fn name_offset(&self, definition: &Definition) -> Option<usize> {
        definition.name.map(|part| self.parts[part].span.start)
    }

    /// Whether V8 could have this name for a definition. It makes some up, and leaves some out.
    pub fn may_be_called(&self, definition: &Definition, name: &str, text: &str) -> bool {
        let Some(part) = definition.runtime_name else { return true };
        let key = &text[self.parts[part].span.clone()];
        let is_verbatim = !key.contains('\\') && !key.starts_with(|it: char| "[.".contains(it));
        let is_number = key.starts_with(|it: char| it.is_ascii_digit());
        name.is_empty() || !is_verbatim || is_number || name.ends_with(unquoted(key))
    }

    /// A name such as `Circle.get area` or `draw.<anonymous>`.
    pub fn name(&self, definition: &Definition, text: &str) -> String {
        self.name_with(definition, |span| Some(&text[span])).unwrap_or_else(|| ANONYMOUS.into())
    }

    /// The same in another spelling. A name ends before a part that has none.
    pub fn name_with<'t>(
        &self,
        definition: &Definition,
        spelling: impl Fn(Range<usize>) -> Option<&'t str>,
    ) -> Option<String> {
        let mut outwards = std::iter::successors(Some(definition), |it| self.parent(it));
        let named = outwards.find(|it| it.name.is_some()).unwrap_or(definition);
        let parts = std::iter::successors(named.name, |&part| self.parts[part].owner);
        let spell = |part: usize| spelling(self.parts[part].span.clone()).map(shown);
        let mut parts: Vec<_> = parts.take(MAX_PARTS).map_while(spell).collect();
        if parts.is_empty() {
            return definition.name.is_none().then(|| ANONYMOUS.into());
        }
        match named.kind {
            DefinitionKind::Getter => parts[0].to_mut().insert_str(0, "get "),
            DefinitionKind::Setter => parts[0].to_mut().insert_str(0, "set "),
            DefinitionKind::Function | DefinitionKind::Class => {}
        }
        // What a CommonJS module exports is named like what any other module does.
        if let Some(exports) = parts.iter().position(|part| part == "exports") {
            parts.truncate(exports.max(1));
        }
        if definition.name.is_none() {
            parts.insert(0, ANONYMOUS.into());
        }
        let mut name = String::new();
        for part in parts.iter().rev() {
            if !name.is_empty() && !part.starts_with('[') {
                name.push('.');
            }
            name += part;
        }
        Some(name)
    }
}

fn unquoted(key: &str) -> &str {
    let within = |quote| key.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).filter(|it| !it.is_empty()).unwrap_or(key)
}

/// A key without its quotes, on one line and of bounded length.
fn shown(key: &str) -> Cow<'_, str> {
    let key = unquoted(key);
    if let Some((cut, _)) = key.char_indices().nth(MAX_PART_CHARACTERS) {
        return format!("{}…", shown(&key[..cut])).into();
    }
    if key.contains(char::is_control) {
        return key.split_whitespace().collect::<Vec<_>>().join(" ").into();
    }
    key.into()
}
