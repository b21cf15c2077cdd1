//! What the C of Vala, mypyc and CHICKEN says beyond its functions and its `#line` directives.

use foldhash::HashMap;

#[derive(Debug)]
pub enum Translation {
    /// The names are in the source.
    Vala,
    Mypyc(PythonModules),
    /// For each C function, the procedure that it is a part of.
    Chicken(HashMap<String, Procedure>),
}

#[derive(Debug, Default)]
pub struct PythonModules {
    /// By the path that the symbols of each start with, which may be empty.
    pub by_prefix: HashMap<String, PythonModule>,
    /// By the path in their symbols.
    pub functions: HashMap<String, PythonFunction>,
}

#[derive(Debug, Default)]
pub struct PythonModule {
    pub name: String,
    /// Its place among the unit's files.
    pub file: Option<u32>,
}

/// As tracebacks show it.
#[derive(Debug)]
pub struct PythonFunction {
    pub name: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Procedure {
    /// The C function that it starts in.
    pub entry: String,
    /// Empty unless the source has a `module` form.
    pub module: String,
    /// Its name after those of the procedures around it. The top level has none.
    pub path: Vec<String>,
}

impl PythonModules {
    /// The module that a path lies in, and the rest of the path.
    pub fn split<'p>(&self, path: &'p str) -> Option<(&PythonModule, &'p str)> {
        let splits = path.rmatch_indices('.').map(|(at, _)| (&path[..at], &path[at + 1..]));
        splits
            .chain([("", path)])
            .find_map(|(prefix, rest)| Some((self.by_prefix.get(prefix)?, rest)))
    }
}
