//! Naming a Cython function.

use super::fused::numbered;
use crate::demangle::cython::{Role, Symbol};
use crate::mapping::names::generated_c::Generator;
use crate::mapping::names::name::{Language, Name, bracketed, line_qualifier};
use crate::mapping::names::subject::{Context, Subject};

pub fn name(subject: &Subject, context: &Context) -> Option<Name> {
    let recorded = subject
        .recorded_name()
        .filter(|name| !name.is_empty() && subject.is_from(Generator::Cython));
    let parsed = context.programs.cython_scopes.parse(subject.symbol);
    let Symbol { name, role, counter, specialisation } = parsed.or_else(|| {
        let (counter, specialisation) = Default::default();
        Some(Symbol { name: recorded?.into(), role: Role::Def, counter, specialisation })
    })?;
    let text = match (&role, recorded) {
        (Role::Slot(slot), _) => format!("{} [{slot}]", recorded.unwrap_or(&name)),
        (Role::TopLevel, _) => format!("{}.<module>", recorded.unwrap_or(&name)),
        (_, Some(recorded)) => recorded.to_owned(),
        (Role::Generator, None) => {
            name.rsplit_once('.').map(|(scope, last)| format!("{scope}.<{last}>"))?
        }
        (_, None) => name,
    };
    let declared = subject.declared();
    let qualifiers = vec![
        line_qualifier(declared.as_ref()),
        bracketed(match role {
            Role::Wrapper => "wrapper",
            Role::Generator => "generator",
            _ => "",
        }),
        bracketed(if role == Role::Def { "def" } else { "" }),
        numbered(&specialisation),
        bracketed(&counter),
        bracketed(subject.symbol),
    ];
    Some(Name { declared, qualifiers, ..Name::new(text, Language::Cython) })
}
