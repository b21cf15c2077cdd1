//! Nim's types from the names that its C gives them, such as `tyObject_Item__HASH`.

use foldhash::HashMap;

use super::types::{ANONYMOUS_OBJECT, MAX_DEPTH, TypeName};

/// Tuples of tuples can describe an exponentially long name.
const MAX_PARTS: usize = 4 * MAX_DEPTH;

#[rustfmt::skip]
const BASIC_TYPES: &[(&str, &str)] = &[
    ("NI", "int"), ("NI8", "int8"), ("NI16", "int16"), ("NI32", "int32"), ("NI64", "int64"),
    ("NU", "uint"), ("NU8", "uint8"), ("NU16", "uint16"), ("NU32", "uint32"), ("NU64", "uint64"),
    ("NF", "float"), ("NF32", "float32"), ("NF64", "float64"), ("NIM_BOOL", "bool"),
    ("NIM_CHAR", "char"), ("NCSTRING", "cstring"),
];

/// For the types that C names only by a hash: a sequence's element, or a tuple's fields.
pub type Composites<'a> = HashMap<&'a str, Vec<CType<'a>>>;

/// A type in a C declaration.
#[derive(Clone, Copy)]
pub struct CType<'a> {
    pub name: &'a str,
    /// The number of `*` and `&` after the name.
    pub indirections: usize,
}

impl<'a> CType<'a> {
    /// The type at the start of `tyObject_Item__HASH* item`.
    pub fn starting(declaration: &'a str) -> Self {
        let declaration = declaration.trim_start().trim_start_matches("struct ");
        let end = declaration.find([' ', '*', '&', ';', ',', ')']).unwrap_or(declaration.len());
        let (name, rest) = declaration.split_at(end);
        let signs = rest.bytes().take_while(|byte| b" *&".contains(byte));
        Self { name, indirections: signs.filter(|&byte| byte != b' ').count() }
    }

    /// The Nim type behind the name, whatever points to it. `None` if Nim did not make the name.
    pub fn pointee(self, composites: &Composites) -> Option<TypeName> {
        named(self.name, composites, &mut { MAX_PARTS })
    }

    /// The type that a hook is for, if this is its first parameter. One pointer may be a reference,
    /// or `var` of the object behind it.
    pub fn of_hook(self, composites: &Composites) -> Option<TypeName> {
        let ty = self.pointee(composites)?;
        let is_reference = self.indirections > 1 && ty.module.is_empty();
        Some(if is_reference || ty.spelling.ends_with(ANONYMOUS_OBJECT) {
            ty.behind("ref")
        } else {
            ty
        })
    }
}

fn named(name: &str, composites: &Composites, budget: &mut usize) -> Option<TypeName> {
    if matches!(name, "NimStringV2" | "NimStringDesc") {
        return Some(TypeName::built_in("string", "string".into()));
    }
    if let Some((_, basic)) = BASIC_TYPES.iter().find(|(known, _)| *known == name) {
        return Some(TypeName::structural((*basic).into()));
    }
    let (kind, _hash) = name.strip_prefix("ty")?.rsplit_once("__")?;
    let mut parts = || {
        let parts = composites.get(name)?.iter().map(|&it| part(it, composites, budget));
        Some(parts.collect::<Vec<_>>().join(", "))
    };
    let mut applied = |head: &str| parts().map_or(head.into(), |list| format!("{head}[{list}]"));
    Some(match kind.split_once('_').unwrap_or((kind, "")) {
        ("Object" | "Enum" | "Distinct", escaped) if !escaped.is_empty() => {
            TypeName::declared(escaped)
        }
        ("Sequence", _) => TypeName::built_in("seq", applied("seq")),
        ("Tuple", _) => TypeName::structural(applied("tuple")),
        ("Array" | "Proc" | "Set" | "OpenArray", _) => {
            let (initial, rest) = kind.split('_').next()?.split_at(1);
            TypeName::structural(initial.to_ascii_lowercase() + rest)
        }
        _ => return None,
    })
}

fn part(ty: CType, composites: &Composites, budget: &mut usize) -> String {
    let Some(left) = budget.checked_sub(1) else { return "…".into() };
    *budget = left;
    // Before ORC, strings and sequences are pointers themselves.
    let is_handle = ty.name == "NimStringDesc" || ty.name.starts_with("tySequence");
    match named(ty.name, composites, budget) {
        // C does not tell the two apart.
        Some(name) if ty.indirections > 0 && !is_handle => name.behind("ref|ptr").spelling,
        Some(name) => name.spelling,
        None if ty.name == "void" => "pointer".into(),
        None => ty.name.into(),
    }
}
