//! The names that V8 gives functions in perf maps, and the positions in them.

use crate::model::{Function, Texts};

const KINDS: &[&str] = &["JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"];
const TIERS: &[(char, &str)] =
    &[('*', ""), ('+', "maglev"), ('^', "baseline"), ('~', "interpreted")];

/// `/srv/app.js:17:18`, counted from 1.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub script: &'a str,
    pub line: u32,
    pub column: u32,
}

/// `JS:*distance /srv/app.js:17:18`. The position is that of the function's parameters.
pub struct JitSymbol<'a> {
    pub tier: &'static str,
    pub name: &'a str,
    pub position: Position<'a>,
}

impl<'a> Position<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut pieces = text.rsplitn(3, ':');
        let mut number = || pieces.next()?.parse().ok().filter(|&number| number > 0);
        let (column, line) = (number()?, number()?);
        Some(Self { script: pieces.next()?, line, column })
    }
}

impl<'a> JitSymbol<'a> {
    /// A function that is declared at a column of a script, or that has a symbol of V8's.
    pub fn of(function: &Function, texts: &'a Texts) -> Option<Self> {
        let Function { line, column, .. } = *function;
        let (name, script) = (&texts[function.symbol], &texts[function.file]);
        if line > 0 && column > 0 && function.name == function.symbol {
            return Some(Self { tier: "", name, position: Position { script, line, column } });
        }
        Self::parse(name)
    }

    pub fn parse(symbol: &'a str) -> Option<Self> {
        let rest = KINDS.iter().find_map(|kind| symbol.strip_prefix(kind)?.strip_prefix(':'))?;
        let marked = TIERS.iter().find_map(|&(mark, tier)| Some((tier, rest.strip_prefix(mark)?)));
        let (tier, rest) = marked.unwrap_or(("", rest));
        let (name, position) = rest.split_at(rest.find(" file://").or_else(|| rest.find(" /"))?);
        Some(Self { tier, name, position: Position::parse(&position[1..])? })
    }
}
