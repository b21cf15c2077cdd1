//! The types of a Nim program, as Nim spells them.

use foldhash::HashMap;

use crate::demangle::nim::{CType, Composites};
use crate::model::{Shape, Type, Types};

/// What ends the C name of the block that holds a sequence's elements.
const PAYLOAD: &str = "_Content";

/// Nim's spelling of each name that its C has for a type.
#[derive(Default)]
pub struct NimTypes(HashMap<String, String>);

impl NimTypes {
    /// Learns the types of a binary that Nim wrote the C of.
    pub fn add(&mut self, types: &Types) {
        let composites: Composites = types.iter().filter_map(composite).collect();
        let members = types.iter().flat_map(|ty| match &ty.shape {
            Shape::Record(members) => &members[..],
            _ => &[],
        });
        let declarations =
            types.iter().map(|ty| &ty.name).chain(members.map(|member| &member.type_name));
        for name in declarations.map(|declaration| split(declaration).0) {
            let whole = name.strip_suffix(PAYLOAD).filter(|it| it.starts_with("tySequence"));
            if let Some(ty) = CType::starting(whole.unwrap_or(name)).pointee(&composites) {
                let role = if whole.is_some() { " payload" } else { "" };
                self.0.insert(name.to_owned(), ty.spelling + role);
            }
        }
    }

    /// `Item *` for `tyObject_Item__HASH *`. Other names stay.
    pub fn spell(&self, declaration: &str) -> String {
        let (name, rest) = split(declaration);
        format!("{}{rest}", self.0.get(name).map_or(name, String::as_str))
    }

    /// What tells a type from others that are spelled alike, in every profile of one build.
    pub fn hash<'n>(&self, declaration: &'n str) -> &'n str {
        let name = split(declaration).0;
        let hash = name.rsplit_once("__").filter(|_| self.0.contains_key(name));
        hash.and_then(|(_, hash)| hash.get(..6)).unwrap_or_default()
    }
}

/// A type's name, and the stars or brackets after it.
fn split(declaration: &str) -> (&str, &str) {
    declaration.split_at(declaration.find([' ', '[']).unwrap_or(declaration.len()))
}

/// A sequence with its element, or a tuple with its fields.
fn composite(ty: &Type) -> Option<(&str, Vec<CType<'_>>)> {
    let Shape::Record(members) = &ty.shape else { return None };
    let mut parts = members.iter().map(|member| {
        let (name, rest) = split(&member.type_name);
        (&*member.name, CType { name, indirections: rest.matches('*').count() })
    });
    if ty.name.starts_with("tyTuple") {
        Some((&ty.name, parts.map(|(_, part)| part).collect()))
    } else if ty.name.starts_with("tySequence") {
        let (_, element) = parts.find(|&(member, _)| member == "data")?;
        Some((ty.name.strip_suffix(PAYLOAD).unwrap_or(&ty.name), vec![element]))
    } else {
        None
    }
}
