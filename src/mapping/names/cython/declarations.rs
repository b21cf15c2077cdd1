//! The lines of declarations that Cython's C does not state, from the source files.

use std::cell::OnceCell;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::demangle::is_word_byte;
use crate::io::files::read_source;
use crate::mapping::names::generated_c::{Spot, Unit};
use crate::mapping::names::paths::absolute;
use crate::mapping::names::source_files::MAX_LEVELS;
use crate::paths::file_name;

const ACCESSORS: &[&str] = &["__get__", "__set__", "__del__"];
/// How many lines the decorators of one function may take.
const MAX_DECORATOR_LINES: usize = 64;

/// Whether a path is of the user's source, and not of one of Cython's templates.
pub fn is_source(path: &str) -> bool {
    [".pyx", ".pxd", ".pxi", ".py"].iter().any(|end| path.ends_with(end))
}

/// The source files of one unit, each read on first use.
pub struct Sources<'a> {
    unit: &'a Unit,
    files: Vec<OnceCell<Source>>,
}

/// Empty if the file was not found.
#[derive(Default)]
struct Source {
    /// Without their indentation.
    lines: Vec<Vec<u8>>,
    /// The line of each class, or `None` if several have its name.
    classes: HashMap<Vec<u8>, Option<u32>>,
}

impl<'a> Sources<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self { unit, files: unit.files.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Cython puts a decorated function at its first decorator. This is the line with its name.
    /// `quoted` is what the C has of the source from `spot` on.
    pub fn below_decorators(&self, spot: Spot, quoted: &[&[u8]]) -> Option<Spot> {
        let decorator = quoted.first().filter(|line| line.starts_with(b"@"))?;
        let distance = quoted.iter().position(|line| starts_function(line)).or_else(|| {
            let lines = self.file(spot.file).lines.get(spot.line.checked_sub(1)? as usize..)?;
            if !is_quoted_as(lines.first()?, decorator) {
                return None;
            }
            lines.iter().take(MAX_DECORATOR_LINES).position(|line| starts_function(line))
        })?;
        Some(Spot { line: spot.line.checked_add(distance as u32)?, ..spot })
    }

    /// Whether a function, or its first decorator, may stand at a line. It may if the file is gone.
    pub fn may_declare(&self, spot: Spot, name: &str) -> bool {
        let lines = &self.file(spot.file).lines;
        let mut names = name.split(' ').next().unwrap_or_default().rsplit('.');
        let own = names.find(|name| !ACCESSORS.contains(name));
        let Some(own) = own.filter(|own| !own.is_empty() && !lines.is_empty()) else { return true };
        let mut rest = lines.iter().skip(spot.line.saturating_sub(1) as usize).peekable();
        let head = match rest.peek() {
            Some(line) if line.starts_with(b"@") => rest.find(|line| starts_function(line)),
            _ => rest.next(),
        };
        let word = match own {
            "<lambda>" => "lambda",
            "<genexpr>" => "for",
            name => name,
        };
        head.is_some_and(|head| head.contains_str(word) || is_accessor(head))
    }

    /// Where the class of a method is declared, unless the source no longer has the method's first
    /// line as it was `quoted`.
    pub fn class(&self, name: &str, method: Spot, quoted: &[u8]) -> Option<Spot> {
        let source = self.file(method.file);
        if !is_quoted_as(source.lines.get(method.line.checked_sub(1)? as usize)?, quoted) {
            return None;
        }
        Some(Spot { line: (*source.classes.get(name.as_bytes())?)?, ..method })
    }

    fn file(&self, file: u32) -> &Source {
        self.files[file as usize].get_or_init(|| {
            let (c_file, path) = (absolute(&self.unit.path), &self.unit.files[file as usize]);
            let above = c_file.ancestors().skip(1).take(MAX_LEVELS).map(|it| it.join(path));
            let mut candidates = above.chain([c_file.with_file_name(Path::new(file_name(path)))]);
            candidates.find_map(|path| read_source(&path)).map(Source::new).unwrap_or_default()
        })
    }
}

impl Source {
    fn new(text: Vec<u8>) -> Self {
        let lines: Vec<_> = text.lines().map(|line| line.trim_ascii().to_vec()).collect();
        let mut classes = HashMap::default();
        for (line, text) in (1..).zip(&lines) {
            if let Some(name) = class_name(text) {
                classes.entry(name.to_vec()).and_modify(|it| *it = None).or_insert(Some(line));
            }
        }
        Self { lines, classes }
    }
}

/// Whether a line starts a part of a `property name:`.
fn is_accessor(line: &[u8]) -> bool {
    ACCESSORS
        .iter()
        .any(|name| line.strip_prefix(b"def ").is_some_and(|it| it.starts_with_str(name)))
}

fn starts_function(line: &[u8]) -> bool {
    ["def ", "cdef ", "cpdef ", "async def "].iter().any(|word| line.starts_with_str(word))
}

/// The name in `cdef class Bin(Base):`. A declaration with no colon only announces a class.
fn class_name(line: &[u8]) -> Option<&[u8]> {
    let (before, after) = line.split_once_str("class ")?;
    let is_modifier = |word: &[u8]| matches!(word, b"cdef" | b"public" | b"api");
    if !before.fields_with(char::is_whitespace).all(is_modifier)
        || after.find_byteset(":(").is_none()
    {
        return None;
    }
    let after = after.trim_ascii_start();
    Some(&after[..after.iter().take_while(|&&it| is_word_byte(it) || !it.is_ascii()).count()])
}

fn is_quoted_as(line: &[u8], quoted: &[u8]) -> bool {
    line.iter().filter(|byte| byte.is_ascii()).eq(quoted)
}
