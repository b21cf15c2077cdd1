//! Reading the JSON output and the source listing.

use serde_json::Value;

use crate::support::Run;

pub struct Report {
    pub run: Run,
    functions: Vec<Value>,
}

impl Report {
    pub fn new(run: Run) -> Self {
        let json: Value = serde_json::from_str(&run.stdout).unwrap();
        Self { functions: json["functions"].as_array().unwrap().clone(), run }
    }

    /// The name of the function that was read as this symbol.
    #[track_caller]
    pub fn name(&self, symbol: &str) -> &str {
        self.find("symbol", symbol)["name"].as_str().unwrap()
    }

    /// Every name, sorted.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            self.functions.iter().map(|it| it["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        names
    }

    /// `file:line` of the function with this name.
    #[track_caller]
    pub fn place(&self, name: &str) -> String {
        let function = self.find("name", name);
        format!(
            "{}:{}",
            function["file"].as_str().unwrap_or(""),
            function["line"].as_u64().unwrap_or(0)
        )
    }

    /// Each function that has a line in a file of this extension: its name, and the text of that line.
    #[allow(dead_code, reason = "for the tests that run compilers")]
    pub fn declarations(&self, extension: &str) -> Vec<(&str, String)> {
        let declaration = |function: &'_ Value| {
            let file = function["file"].as_str().filter(|file| file.ends_with(extension))?;
            let (text, line) = (std::fs::read_to_string(file).unwrap(), function["line"].as_u64()?);
            Some(text.lines().nth(line as usize - 1).unwrap_or("past the end").to_owned())
        };
        self.functions
            .iter()
            .filter_map(|it| Some((it["name"].as_str()?, declaration(it)?)))
            .collect()
    }

    #[track_caller]
    pub fn own_cost(&self, name: &str) -> i64 {
        self.find("name", name)["self"][0].as_i64().unwrap()
    }

    #[track_caller]
    fn find(&self, key: &str, value: &str) -> &Value {
        let found = self.functions.iter().find(|function| function[key] == value);
        found.unwrap_or_else(|| {
            panic!("no {key} `{value}` among {:?}\n{}", self.names(), self.run.stderr)
        })
    }
}

/// Asserts that a source listing has this row, however it is padded.
#[track_caller]
pub fn assert_row(listing: &str, row: &str) {
    let has_row = listing.lines().any(|line| line.split_whitespace().eq(row.split_whitespace()));
    assert!(has_row, "no `{row}` in:\n{listing}");
}
