//! A script or a source, with its functions.

use super::declaration::{Declaration, declared_at};
use super::syntax::{self, Definition, DefinitionKind, Dialect, Outline};
use super::text::{LineColumn, Text};
use crate::mapping::names::name::Language;

const INSTANCE_INITIALIZER: &str = "<instance_members_initializer>";
const STATIC_INITIALIZER: &str = "<static_initializer>";

pub struct Code {
    pub text: Text,
    pub outline: Outline,
}

/// What V8 compiles as one function.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    /// A class stands for the constructor that it does not spell out.
    pub definition: &'a Definition,
    /// The name of the function that V8 makes of the class's fields, if it is that.
    pub initializer: Option<&'static str>,
}

impl Code {
    /// Fails if the text is not of that dialect.
    pub fn parse(text: Text, dialect: Dialect) -> Option<Self> {
        Some(Self { outline: syntax::outline(text.as_str(), dialect)?, text })
    }

    /// What V8 would give this name and place.
    pub fn compiled_at(&self, place: LineColumn, name: &str) -> Option<Compiled<'_>> {
        let (offset, text) = (self.text.offset(place)?, self.text.as_str());
        let definition = self.outline.around(offset)?;
        let is_class = definition.kind == DefinitionKind::Class;
        if let Some(initializer) = initializer_named(name) {
            return is_class.then_some(Compiled { definition, initializer: Some(initializer) });
        }
        if !self.outline.may_be_called(definition, name, text) {
            return None;
        }
        // In Node 24 an initializer has the name of its class and the place of its first field.
        let initializer = if offset <= definition.parameters {
            None
        } else if !is_class || offset <= definition.body {
            return None;
        } else if starts_with_static(text.get(offset..)?) {
            Some(STATIC_INITIALIZER)
        } else {
            Some(INSTANCE_INITIALIZER)
        };
        Some(Compiled { definition, initializer })
    }

    /// The definition whose head, from its declaration up to its body, holds a place.
    pub fn head_at(&self, place: LineColumn) -> Option<&Definition> {
        let offset = self.text.offset(place)?;
        self.outline.declared_around(offset).filter(|definition| offset < definition.body)
    }

    pub fn declaration(
        &self,
        definition: &Definition,
        file: &str,
        language: Language,
    ) -> Declaration {
        let name = self.outline.name(definition, self.text.as_str());
        let name_offset = self.outline.name_offset(definition);
        let place = declared_at(definition, name_offset, |offset| Some(self.text.place(offset)));
        Declaration::new(name, file, place, language)
    }
}

impl Compiled<'_> {
    /// The declaration of this, given that of its definition.
    pub fn declaration(&self, mut of_definition: Declaration) -> Declaration {
        if let Some(initializer) = self.initializer {
            of_definition.name = format!("{}.{initializer}", of_definition.name);
        }
        of_definition
    }
}

pub fn initializer_named(name: &str) -> Option<&'static str> {
    [INSTANCE_INITIALIZER, STATIC_INITIALIZER].into_iter().find(|&it| it == name)
}

fn starts_with_static(member: &str) -> bool {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    member.strip_prefix("static").is_some_and(|rest| !rest.starts_with(is_in_word))
}
