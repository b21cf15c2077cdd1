//! What a symbol says of its function, in a language whose symbols name the module too.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decoded {
    /// Empty if the function is in none.
    pub module: String,
    /// The declaration that the code belongs to, with the types and routines around it.
    pub name: String,
    /// In parentheses, or empty if the symbol does not list them.
    pub parameters: String,
    /// What the compiler made the code for. Empty for the declaration's own body.
    pub roles: Vec<String>,
    /// What else the symbol says, which matters only between namesakes.
    pub detail: String,
    /// No other language has such a symbol.
    pub is_evident: bool,
}

impl Decoded {
    /// What follows the name.
    pub fn suffix(&self) -> String {
        if self.roles.is_empty() {
            return self.parameters.clone();
        }
        format!("{} [{}]", self.parameters, self.roles.join(", "))
    }
}

#[cfg(test)]
pub(super) mod checks {
    use proptest::strategy::Strategy;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::Decoded;

    pub fn shown(decoded: &Decoded) -> String {
        let dot = if decoded.module.is_empty() { "" } else { "." };
        format!("{}{dot}{}{}", decoded.module, decoded.name, decoded.suffix())
    }

    /// Each row is a symbol and its name, or a symbol alone if it has none.
    #[track_caller]
    pub fn assert_table(parse: impl Fn(&str) -> Option<Decoded>, rows: &str) {
        for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
            let (symbol, name) = row.split_once(' ').unwrap_or((row, ""));
            assert_eq!(parse(symbol).as_ref().map(shown).unwrap_or_default(), name, "{symbol}");
        }
    }

    pub fn for_all<S: Strategy>(values: S, check: impl Fn(S::Value)) {
        let rng_seed = RngSeed::Fixed(1);
        let config =
            Config { cases: 400, rng_seed, failure_persistence: None, ..Config::default() };
        let property = |value| {
            check(value);
            Ok(())
        };
        TestRunner::new(config).run(&values, property).unwrap();
    }

    /// Whatever matches the pattern gets no name, or a printable one of bounded length.
    pub fn assert_robust(parse: impl Fn(&str) -> Option<Decoded>, pattern: &str) {
        for_all(pattern, |symbol| {
            if let Some(decoded) = parse(&symbol) {
                let name = shown(&decoded);
                assert!(!decoded.name.is_empty() && !name.contains(char::is_control), "{name:?}");
                assert!(name.len() <= 32 + 12 * symbol.len(), "{name}");
            }
        });
    }
}
