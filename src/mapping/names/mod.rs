use crate::demangle::{demangle, is_private_to_file};
use crate::error::Result;
use crate::model::Profile;
use crate::notice::Notices;
use crate::options::Options;

pub fn apply(profile: &mut Profile, _options: &Options, _notices: &mut Notices) -> Result<()> {
    let symbols = &profile.symbols;
    let names = symbols.functions.map(|function| demangle(&symbols.texts[function.name]));
    if names.iter().all(Option::is_none) {
        return Ok(());
    }
    profile.edit_symbols(|edit| {
        let mut first = foldhash::HashMap::default();
        for (function, name) in edit.functions.iter_mut().zip(names.iter()) {
            let Some(name) = name else { continue };
            function.name = edit.texts.intern(name);
            let file = is_private_to_file(&edit.texts[function.symbol]).then_some(function.file);
            *function = *first.entry((function.object, function.name, file)).or_insert(*function);
        }
    })
}

pub fn rewrite_text(
    _text: &mut dyn std::io::Read,
    _out: &mut dyn std::io::Write,
    _options: &Options,
    _notices: &mut Notices,
) -> Result<()> {
    Ok(())
}
