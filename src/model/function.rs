//! What a frame stands for: a function, a stand-in for one, or a field of data.

use super::{ObjectId, TextId, Texts, typed_id};
use crate::paths::object_name;

typed_id! {
    /// A [`Function`] in [`Symbols`](super::Symbols).
    pub FunctionId
}
typed_id! {
    /// A [`Field`] in [`Symbols`](super::Symbols).
    pub FieldId
}

/// A function: its object, file and symbol. Missing texts are empty and missing numbers are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// The object that holds its code.
    pub object: ObjectId,
    /// The symbol as it was read.
    pub symbol: TextId,
    /// What is shown. It equals `symbol` until mapping knows better.
    pub name: TextId,
    /// What `name` is made of.
    pub parts: NameParts,
    /// What the symbol is.
    pub kind: FunctionKind,
    /// The declaring file.
    pub file: TextId,
    /// The line of the declaration.
    pub line: u32,
    /// The column of the declaration, counted from 1.
    pub column: u32,
    /// Mapping has looked for the declaration, so the function's lines tell no more about it.
    pub is_place_final: bool,
}

/// The parts of a name such as `vec2d.* (vec2d.nim:38)`. A name of no known parts is all base.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NameParts {
    /// `vec2d`. For a field, the path to what holds it, which its name does not show.
    pub module: TextId,
    /// `*`.
    pub base: TextId,
    /// ` (vec2d.nim:38)`, which tells it from namesakes and may differ between builds.
    pub qualifier: TextId,
}

/// What the symbol of a [`Function`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FunctionKind {
    /// The symbol or the name of real code.
    #[default]
    Symbol,
    /// The same as perf prints it, which is without parameters.
    Abbreviated,
    /// V8's name for a function of a script, which is its file. It starts at its line and column.
    JavaScript,
    /// Python's name for a function, which lacks the module. Its file tells that.
    Python,
    /// Code that has no name yet.
    Unresolved(Placeholder),
    /// A frame that a tool made up, such as `(root)` or `[thread 7]`.
    Synthetic,
    /// Data instead of code.
    Field(FieldId),
}

/// What stands for a name that is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placeholder {
    /// `libc.so.6+0x2724a`.
    Offset,
    /// `0x2724a`.
    Address,
    /// `[libc.so.6]`, `[unknown]` or `???`.
    Unknown,
}

/// A variable, a heap block, or a member of one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field {
    /// What it is a member of.
    pub owner: Option<FieldId>,
    /// Its name, or those of several members that an address cannot tell apart.
    pub names: Box<[TextId]>,
    /// For an element of an array, the number of its indices.
    pub dimensions: usize,
    /// It stands for accesses whose data is not known.
    pub is_unresolved: bool,
}

impl Field {
    /// Its name without indices: `pts`, or `ready|mode` for several members.
    pub fn name(&self, texts: &Texts) -> String {
        self.names.iter().map(|&name| &texts[name]).collect::<Vec<_>>().join("|")
    }
}

impl Function {
    /// The symbol of a [`FunctionKind::JavaScript`] function that has no name.
    pub const ANONYMOUS: &str = "(anonymous)";

    /// A function that goes by its symbol, with no known declaration line.
    pub fn new(object: ObjectId, symbol: TextId, file: TextId) -> Self {
        Self { object, symbol, file, ..Self::default() }.named(symbol)
    }

    /// Stands for unnamed code at an offset in the object with this path.
    pub(crate) fn at_offset(
        object: ObjectId,
        path: TextId,
        offset: u64,
        texts: &mut Texts,
    ) -> Self {
        let symbol = texts.intern(&format!("{}+{offset:#x}", object_name(&texts[path])));
        let kind = FunctionKind::Unresolved(Placeholder::Offset);
        Self { kind, ..Self::new(object, symbol, TextId::EMPTY) }
    }

    /// The same function under a name of no known parts.
    pub fn named(self, name: TextId) -> Self {
        Self { name, parts: NameParts { base: name, ..NameParts::default() }, ..self }
    }

    /// The same function under the name that these parts make.
    pub fn with_parts(self, parts: NameParts, texts: &mut Texts) -> Self {
        if (parts.module, parts.qualifier) == (TextId::EMPTY, TextId::EMPTY) {
            return self.named(parts.base);
        }
        let [module, base, qualifier] =
            [parts.module, parts.base, parts.qualifier].map(|id| &texts[id]);
        let dot = if module.is_empty() { "" } else { "." };
        let name = [module, dot, base, qualifier].concat();
        Self { name: texts.intern(&name), parts, ..self }
    }

    /// Whether it is code that has no name yet.
    pub fn is_unresolved(&self) -> bool {
        matches!(self.kind, FunctionKind::Unresolved(_))
    }

    /// The field that it stands for, in a profile of data.
    pub fn field(&self) -> Option<FieldId> {
        if let FunctionKind::Field(field) = self.kind { Some(field) } else { None }
    }

    /// What outputs give as its file. For a field that is the path to what holds it, which keeps
    /// fields of one name apart in viewers.
    pub(crate) fn home(&self) -> TextId {
        if self.field().is_some() { self.parts.module } else { self.file }
    }
}

impl FunctionKind {
    /// The kind of a name that a profiler printed for code in an object.
    pub(crate) fn of_printed(name: &str, object_path: &str) -> Self {
        let before_address =
            name.trim_end_matches(|c: char| c.is_ascii_hexdigit()).strip_suffix("0x");
        let is_object = || {
            let (object, inner) = (object_name(object_path), name.get(1..name.len() - 1));
            name == object || name.ends_with(']') && inner == Some(object)
        };
        let is_offset =
            |before: &str| before.ends_with('+') && before.starts_with(object_name(object_path));
        match name {
            "" | "[unknown]" | "???" => Self::Unresolved(Placeholder::Unknown),
            "(below main)" | "(root)" => Self::Synthetic,
            _ if name.starts_with('[') && is_object() => Self::Unresolved(Placeholder::Unknown),
            _ if before_address == Some("") => Self::Unresolved(Placeholder::Address),
            _ if before_address.is_some_and(is_offset) => Self::Unresolved(Placeholder::Offset),
            _ => Self::Symbol,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FunctionKind;

    #[test]
    fn placeholders_are_told_from_names() {
        for symbol in ["[unknown]", "[libc.so.6]", "libc.so.6+0x2724a", "0x0000000000001090", "???"]
        {
            let kind = FunctionKind::of_printed(symbol, "/lib/libc.so.6 (deleted)");
            assert!(matches!(kind, FunctionKind::Unresolved(_)), "{symbol}");
        }
        for symbol in ["malloc", "operator+", "[closure]", "other+0x10", "libc.so.6", "[", "[é"] {
            assert_eq!(FunctionKind::of_printed(symbol, "/lib/libc.so.6"), FunctionKind::Symbol);
        }
    }
}
