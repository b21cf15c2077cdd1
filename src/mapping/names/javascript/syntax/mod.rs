//! Just enough of JavaScript's, TypeScript's and JSX's syntax to know where each function is and
//! what it is called. Source maps say neither.

mod expressions;
mod members;
mod outline;
mod parser;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

pub use outline::{ANONYMOUS, Definition, DefinitionKind, Outline};
pub use tokens::Dialect;

/// The functions and classes in a text, unless its brackets, strings or comments do not close.
pub fn outline(text: &str, dialect: Dialect) -> Option<Outline> {
    let tokens = tokens::split(text, dialect)?;
    Some(parser::Parser::new(text, &tokens, dialect).program())
}
