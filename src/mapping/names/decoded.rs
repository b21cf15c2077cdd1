//! From what a language has decoded to a name that can be told from its namesakes.

use foldhash::HashMap;

use super::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use super::subject::Subject;
use crate::demangle::decoded::Decoded;
use crate::model::FunctionId;

/// The functions that some languages claim, and their names.
pub type Claims = HashMap<FunctionId, Name>;

impl Name {
    pub fn decoded(
        decoded: &Decoded,
        declared: Option<SourceLine>,
        subject: &Subject,
        language: Language,
    ) -> Self {
        let mut name = Self::in_module(&decoded.module, &decoded.name, language);
        name.text += &decoded.suffix();
        let qualifiers = vec![
            line_qualifier(declared.as_ref()),
            bracketed(&decoded.detail),
            bracketed(subject.symbol),
        ];
        Self { declared, qualifiers, ..name }
    }
}
