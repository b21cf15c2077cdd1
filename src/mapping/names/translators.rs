//! The compilers whose C is read like any other and then asked for names: Vala, mypyc and CHICKEN.

use std::path::Path;

use super::decoded::Claims;
use super::generated_c::{Translation, Unit};
use super::name::{Gaps, Language, Names};
use super::source_files::SourceFiles;
use super::subject::{Context, Subject};
use super::trial::Trial;
use super::{chicken, mypyc, vala};
use crate::demangle;
use crate::message::{Message, Setting, message};
use crate::model::{Remarks, Symbols};
use crate::paths::file_name;

struct Translator {
    language: Language,
    title: &'static str,

    /// How to get more, up to the option for mapping files.
    remedy: &'static str,
    /// Whether a symbol shows that its code ran.
    is_evidence: fn(&str) -> bool,
    /// Whether a file that starts like this is its C.
    detect: fn(&[u8]) -> bool,
    read: fn(&Path, &[u8]) -> Unit,
    /// The paths, as the profile would spell them, at which its C may be.
    expected_c: fn(&Symbols) -> Vec<String>,
    claim: fn(&[Subject], &Context, &mut SourceFiles, &mut Claims),
}

const TRANSLATORS: &[Translator] = &[
    Translator {
        language: Language::Vala,
        title: "Vala",
        remedy: "keep the sources in place, and compile with -g or pass the C that valac wrote to ",
        is_evidence: demangle::vala::is_evidence,
        detect: vala::detect,
        read: vala::read,
        expected_c: vala::expected_c,
        claim: vala::claim,
    },
    Translator {
        language: Language::Mypyc,
        title: "mypyc",
        remedy: "pass the `build` folder that mypyc wrote to ",
        is_evidence: demangle::mypyc::is_evidence,
        detect: mypyc::detect,
        read: mypyc::read,
        expected_c: mypyc::expected_c,
        claim: mypyc::claim,
    },
    Translator {
        language: Language::Chicken,
        title: "Scheme",
        remedy: "pass the C that `csc -k` keeps to ",
        is_evidence: demangle::chicken::is_evidence,
        detect: chicken::detect,
        read: chicken::read,
        expected_c: chicken::expected_c,
        claim: chicken::claim,
    },
];

/// Whether a file that starts like this is the C of any of them.
pub fn detect(head: &[u8]) -> bool {
    TRANSLATORS.iter().any(|translator| (translator.detect)(head))
}

pub fn read(path: &Path, head: &[u8], text: &[u8]) -> Option<Unit> {
    let translator = TRANSLATORS.iter().find(|translator| (translator.detect)(head))?;
    Some((translator.read)(path, text))
}

pub fn expected_c(symbols: &Symbols) -> impl Iterator<Item = String> {
    TRANSLATORS.iter().flat_map(|translator| (translator.expected_c)(symbols))
}

/// Fails, with the evidence, if an object's symbols or lines are those of another build.
pub fn check(trial: &Trial) -> Result<(), String> {
    match &trial.build.units[0].translation {
        None => return Ok(()),
        Some(Translation::Vala) => {}
        Some(Translation::Mypyc(modules)) => mypyc::check(trial, modules)?,
        Some(Translation::Chicken(_)) => chicken::check(trial)?,
    }
    check_c_lines(trial)
}

/// A function may have only lines that were inlined into it, but most have some of their own.
fn check_c_lines(trial: &Trial) -> Result<(), String> {
    let (mut count, mut strays) = (0, Vec::new());
    for found in trial.matches.iter().filter(|found| found.unit.can_be_profiled_by_line()) {
        let in_c = trial.lines[found.function].iter();
        let in_c =
            in_c.filter(|(file, _)| file_name(&trial.symbols.texts[*file]) == found.unit.generated);
        let lines: Vec<_> = in_c.map(|&(_, line)| line).collect();
        let Some(first) = lines.first() else { continue };
        count += 1;
        if !lines.iter().any(|line| found.definition.lines.contains(line)) {
            let symbol = &found.definition.symbol;
            strays.push(format!("it has no `{symbol}` at {}:{first}", found.unit.generated));
        }
    }
    if strays.len() * 2 > count { Err(strays.swap_remove(0)) } else { Ok(()) }
}

pub fn claim(
    subjects: &[Subject],
    context: &Context,
    sources: &mut SourceFiles,
    claims: &mut Claims,
) {
    for translator in TRANSLATORS {
        (translator.claim)(subjects, context, sources, claims);
    }
}

impl Translator {
    fn has_named(&self, names: &Names) -> bool {
        names.iter().flatten().any(|name| name.language == self.language)
    }
}

/// Says how to get names for code that ran and got none.
pub fn advise(symbols: &Symbols, names: &Names, remarks: &mut Remarks) {
    for translator in TRANSLATORS {
        let mut functions = symbols.functions.iter().filter(|(_, it)| it.name == it.symbol);
        if functions.any(|(_, it)| (translator.is_evidence)(&symbols.texts[it.symbol]))
            && !translator.has_named(names)
        {
            let Translator { title, remedy, .. } = translator;
            remarks.note(message![format!("for {title} names, {remedy}"), Setting::Maps]);
        }
    }
}

/// The language that the names are in, and how to get more of them mapped.
pub fn note(names: &Names, gaps: Gaps) -> (Option<&'static str>, Option<Message>) {
    let Some(translator) = TRANSLATORS.iter().find(|it| it.has_named(names)) else {
        return (None, None);
    };
    let advice = message![format!("for more, {}", translator.remedy), Setting::Maps];
    (Some(translator.title), gaps.lacks_declarations.then_some(advice))
}
