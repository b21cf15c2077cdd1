//! The names that V8 gives code in perf maps and jitdumps. See `grammars/source-map.ebnf`.

const KINDS: &[&str] = &["JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"];
/// `o` is for code that is entered in mid-loop, and `'` for code that is made for one closure.
const TIER_MARKS: &[&str] = &["o*", "o+", "*'", "+'", "*", "+", "^", "~"];
const WASM_TIERS: &[&str] = &["liftoff", "turbofan"];
/// How a script's name starts, unless the program chose it.
const SCRIPT_STARTS: &[&str] = &[" file://", " /", " node:"];

/// `/srv/app.js:17:18`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position<'a> {
    /// A path or a URL. It is empty for evaluated code.
    pub script: &'a str,
    pub line: u32,
    /// 0 if not known.
    pub column: u32,
}

/// A function as V8 describes it, in whichever format and tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct V8Function<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    /// That of its parameters.
    pub position: Position<'a>,
}

/// `JS:fib-3-turbofan`.
pub struct WasmFunction<'a> {
    pub name: &'a str,
    pub index: u32,
}

impl<'a> Position<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (rest, column) = split_number(text)?;
        let (script, line) = split_number(rest)?;
        Some(Self { script, line, column })
    }
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok().filter(|&number| number > 0)?))
}

impl<'a> V8Function<'a> {
    /// Reads `JS:*distance /srv/app.js:17:18`.
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let (kind, rest) =
            KINDS.iter().find_map(|&it| Some((it, symbol.strip_prefix(it)?.strip_prefix(':')?)))?;
        let rest = TIER_MARKS.iter().find_map(|mark| rest.strip_prefix(mark)).unwrap_or(rest);
        let (name, place) = rest.split_at(name_length(rest)?);
        let position = match Position::parse(&place[1..]) {
            // The versions that wrote the other kinds gave no column.
            None if kind != "JS" => {
                let (script, line) = split_number(&place[1..])?;
                Position { script, line, column: 0 }
            }
            position => position?,
        };
        Some(Self { name, position })
    }

    pub fn is_top_level(&self) -> bool {
        self.name.is_empty() && self.position.line == 1 && self.position.column <= 1
    }
}

/// Both a name and a script may have blanks. A key such as `GET /users` is likelier than a folder
/// whose name ends with one.
fn name_length(text: &str) -> Option<usize> {
    SCRIPT_STARTS.iter().filter_map(|start| text.rfind(start)).max().or_else(|| {
        let accessor = text.strip_prefix("get ").or_else(|| text.strip_prefix("set "));
        let after_accessor = accessor.and_then(|rest| Some("get ".len() + rest.find(' ')?));
        after_accessor.or_else(|| text.find(' '))
    })
}

impl<'a> WasmFunction<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let (rest, tier) = symbol.strip_prefix("JS:")?.rsplit_once('-')?;
        let (name, index) = rest.rsplit_once('-')?;
        WASM_TIERS.contains(&tier).then_some(Self { name, index: index.parse().ok()? })
    }
}
