//! What a function is called and where, and the name that symconv makes of that.

use super::syntax::Definition;
use super::text::LineColumn;
use crate::mapping::names::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use crate::mapping::names::paths::file_stem;
use crate::paths::{SEPARATORS, file_name};

pub const TOP_LEVEL: &str = "<top level>";

#[derive(Clone, Debug)]
pub struct Declaration {
    pub module: String,
    pub name: String,
    pub file: String,
    /// The top level has none.
    pub place: Option<LineColumn>,
    /// The file on this machine has something else at the place, so only a qualifier may show it.
    pub is_outdated: bool,
    pub language: Language,
}

impl Declaration {
    pub fn new(name: String, file: &str, place: Option<LineColumn>, language: Language) -> Self {
        let module = match file {
            "" => "<eval>",
            _ if file.starts_with("node:") => file,
            _ if file.starts_with("webpack/") => "webpack",
            _ => file_stem(without_query(file)),
        };
        Self { module: module.into(), name, file: file.into(), place, is_outdated: false, language }
    }

    /// Declarations that agree in name and place get one name, whatever code they were found for.
    pub fn to_name(&self) -> Name {
        let LineColumn { line, column } = self.place.map_or(LineColumn::default(), |it| {
            LineColumn { line: it.line + 1, column: it.column + 1 }
        });
        let place = SourceLine { file: self.file.clone(), line };
        let folder = self.file.rsplit(SEPARATORS).nth(1).unwrap_or_default();
        let qualifiers = vec![
            bracketed(folder),
            if self.file.is_empty() {
                bracketed(&format!("line {line}"))
            } else {
                line_qualifier(Some(&place))
            },
            if column > 0 { bracketed(&format!("column {column}")) } else { String::new() },
            bracketed(&self.file),
        ];
        let name = Name { qualifiers, ..Name::in_module(&self.module, &self.name, self.language) };
        match self {
            Self { file, .. } if file.is_empty() => name,
            Self { is_outdated: true, .. } => {
                Name { declared: Some(SourceLine { line: 0, ..place }), ..name }
            }
            _ => Name { declared: Some(place), column, ..name },
        }
    }

    /// The name for V8's own profilers, whose other viewers show a method without its class:
    /// `path.length [Path]`, and `path.Path` for a constructor. `given` is V8's name.
    pub fn to_name_as_in_devtools(&self, given: &str) -> Name {
        let named = |name: &str| Self { name: name.into(), ..self.clone() }.to_name();
        let owner_of = |member: &str| self.name.strip_suffix(member)?.strip_suffix('.');
        if let Some(class) = owner_of("constructor") {
            return named(class);
        }
        // Only some versions of V8 have names such as `<static_initializer>`.
        let owner = owner_of(given).filter(|_| !given.starts_with('<'));
        let Some(owner) = owner else { return self.to_name() };
        let name = named(given);
        Name { text: name.text + &bracketed(owner), ..name }
    }
}

/// Bundlers tell the pieces of one file apart as in `App.vue?type=script`.
pub fn without_query(path: &str) -> &str {
    let name = file_name(path);
    name.find('?').map_or(path, |at| &path[..path.len() - name.len() + at])
}

/// Where a definition is declared: at its parameters, as V8 has it, unless its name is on another
/// line. `place_of` takes an offset in the outlined text.
pub fn declared_at(
    definition: &Definition,
    name_offset: Option<usize>,
    place_of: impl Fn(usize) -> Option<LineColumn>,
) -> Option<LineColumn> {
    let parameters = place_of(definition.parameters);
    let Some(first) = place_of(name_offset.unwrap_or(definition.start)) else { return parameters };
    parameters.filter(|it| it.line == first.line).or(Some(first))
}
