//! What a Nim source file declares, told by its keywords and indentation.

use std::ops::RangeInclusive;

use bstr::ByteSlice;

use crate::demangle::is_word_byte;

const ROUTINE_KEYWORDS: &[&str] =
    &["proc", "func", "method", "iterator", "converter", "macro", "template"];

pub struct Outline<'a> {
    /// The first is line 1.
    lines: Vec<&'a [u8]>,
    pub code: CodeLines,
    /// In the order of their first lines.
    pub routines: Vec<Routine>,
    /// Each type's name and line.
    pub types: Vec<(String, u32)>,
}

pub struct Routine {
    pub name: String,
    /// From the keyword to the last statement.
    pub lines: RangeInclusive<u32>,
    /// A template's code becomes that of whatever uses it.
    pub is_template: bool,
}

/// What each line of a file starts with.
pub struct CodeLines(Vec<Content>);

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Code,
    /// The inside of a long string.
    String,
    /// A comment, or nothing.
    Blank,
}

impl CodeLines {
    pub fn of(text: &[u8]) -> Self {
        let mut quoting = Quoting::None;
        let content = |line: &[u8]| {
            let line = line.trim_ascii_start();
            let content = match (quoting, line) {
                (Quoting::String, _) => Content::String,
                (Quoting::Comment, _) | (_, [] | [b'#', ..]) => Content::Blank,
                _ => Content::Code,
            };
            quoting = quoting.after(line);
            content
        };
        Self(text.lines().map(content).collect())
    }

    /// Whether a line exists, and is more than a comment.
    pub fn contains(&self, line: u32) -> bool {
        self.0.get((line as usize).wrapping_sub(1)).is_some_and(|it| *it != Content::Blank)
    }
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let (lines, code) = (text.lines().collect::<Vec<_>>(), CodeLines::of(text));
        let (mut routines, mut types) = (Vec::<Routine>::new(), Vec::new());
        // The indentation and position of each routine that the line is in.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut section = TypeSection::None;
        for ((number, line), &content) in (1..).zip(&lines).zip(&code.0) {
            if content == Content::Blank {
                continue;
            }
            let text = line.trim_ascii_start();
            // A closing bracket or a pragma may stand under the keyword of its declaration.
            if content == Content::Code && !matches!(text, [b')' | b'{', ..]) {
                let indentation = indentation(line);
                open.truncate(open.partition_point(|&(outer, _)| outer < indentation));
                if let Some(routine) = Routine::starting(text, number) {
                    open.push((indentation, routines.len()));
                    routines.push(routine);
                }
                let declared = section.advance(text, indentation).and_then(identifier);
                types.extend(declared.map(|name| (name, number)));
            }
            for &(_, index) in &open {
                routines[index].lines = *routines[index].lines.start()..=number;
            }
        }
        Self { lines, code, routines, types }
    }

    /// The routine whose keyword is on a line.
    pub fn routine_at(&self, line: u32) -> Option<&Routine> {
        let found = self.routines.binary_search_by_key(&line, |it| *it.lines.start());
        found.ok().map(|index| &self.routines[index])
    }

    /// The routines that hold a line, outermost first.
    pub fn routines_around(&self, line: u32) -> impl Iterator<Item = &Routine> {
        let above = self.routines.partition_point(|it| *it.lines.start() <= line);
        // Nothing before a routine at the margin reaches past its start.
        let is_at_margin = |it: &Routine| indentation(self.line(*it.lines.start())) == 0;
        let first = self.routines[..above].iter().rposition(is_at_margin).unwrap_or(0);
        self.routines[first..above].iter().filter(move |it| it.lines.contains(&line))
    }

    /// The first lines of a routine, which have its parameters and pragmas.
    pub fn head(&self, routine: &Routine) -> impl Iterator<Item = &'a [u8]> {
        const HEAD_LINES: usize = 6;
        routine.lines.clone().take(HEAD_LINES).map(|line| self.line(line))
    }

    /// The line on which the lambda with this first statement starts.
    pub fn lambda_above(&self, statement: u32) -> Option<u32> {
        let depth = indentation(self.line(statement));
        let is_outer =
            |&line: &u32| self.code.contains(line) && indentation(self.line(line)) < depth;
        let opens_lambda = |&line: &u32| {
            let mut words = self.line(line).split(|&byte| !is_word_byte(byte));
            let has_keyword = words.any(|word| matches!(word, b"proc" | b"func" | b"do"));
            self.routine_at(line).is_none() && (has_keyword || self.line(line).contains_str("=>"))
        };
        [statement].into_iter().chain((1..statement).rev().find(is_outer)).find(opens_lambda)
    }

    fn line(&self, number: u32) -> &'a [u8] {
        self.lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }
}

impl Routine {
    /// The routine that a line declares: `proc mix_32*(`, or ``func `+=`(``.
    fn starting(code: &[u8], line: u32) -> Option<Self> {
        let (keyword, rest) = ROUTINE_KEYWORDS.iter().find_map(|&keyword| {
            Some((keyword, code.strip_prefix(keyword.as_bytes())?.strip_prefix(b" ")?))
        })?;
        Some(Self {
            name: identifier(rest)?,
            lines: line..=line,
            is_template: keyword == "template",
        })
    }
}

/// Whether a line starts inside a long string or a block comment.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    String,
    Comment,
}

impl Quoting {
    fn after(self, line: &[u8]) -> Self {
        let toggles_string = || line.contains(&b'"') && line.find_iter("\"\"\"").count() % 2 == 1;
        let opens_comment = line.starts_with(b"#[") || line.starts_with(b"##[");
        match self {
            Self::None if opens_comment && !line.contains_str("]#") => Self::Comment,
            Self::None if !line.starts_with(b"#") && toggles_string() => Self::String,
            Self::String if toggles_string() => Self::None,
            Self::Comment if line.contains_str("]#") => Self::None,
            same => same,
        }
    }
}

/// Where a line is in relation to a `type` keyword.
enum TypeSection {
    None,
    /// Just below the keyword, which has this indentation.
    Opened(usize),
    /// Among declarations that have this indentation.
    Within(usize),
}

impl TypeSection {
    /// Takes a line of code. Returns the declaration of a type that it starts.
    fn advance<'l>(&mut self, code: &'l [u8], indentation: usize) -> Option<&'l [u8]> {
        match *self {
            Self::Opened(keyword) if indentation > keyword => {
                *self = Self::Within(indentation);
                return Some(code);
            }
            Self::Within(level) if indentation >= level => {
                return (indentation == level).then_some(code);
            }
            _ => *self = Self::None,
        }
        let rest = code.strip_prefix(b"type").filter(|rest| matches!(rest, [] | [b' ', ..]))?;
        if let [] | [b'#', ..] = rest.trim_ascii() {
            *self = Self::Opened(indentation);
            return None;
        }
        Some(rest)
    }
}

fn indentation(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The name at the start of a text, which may be in backquotes.
fn identifier(text: &[u8]) -> Option<String> {
    let name = match text.trim_ascii_start() {
        [b'`', quoted @ ..] => quoted.split_once_str("`")?.0,
        plain => plain.split(|&byte| byte.is_ascii() && !is_word_byte(byte)).next()?,
    };
    (!name.is_empty()).then(|| name.to_str_lossy().replace(' ', ""))
}

#[cfg(test)]
mod tests {
    use super::Outline;

    const SOURCE: &str = "type
  Item* = object
    name: string
  Store*[T] {.acyclic.} = object
type Id = distinct int
#[
proc retired() =
]#
proc outer*(
  n: int
): int =
  let usage = \"\"\"
proc quoted
\"\"\"
  proc `+ =`(k: int) =
    # adds
    n += k

  run do:
    echo n

echo 1
";

    #[test]
    fn declarations_are_found_but_not_in_comments_or_strings() {
        let outline = Outline::of(SOURCE.as_bytes());
        let routines: Vec<_> =
            outline.routines.iter().map(|it| (&*it.name, it.lines.clone())).collect();
        assert_eq!(routines, [("outer", 9..=20), ("+=", 15..=17)]);
        let types: Vec<_> = outline.types.iter().map(|(name, line)| (&**name, *line)).collect();
        assert_eq!(types, [("Item", 2), ("Store", 4), ("Id", 5)]);
        assert_eq!(outline.routines_around(17).count(), 2);
        assert_eq!(outline.lambda_above(20), Some(19));
        assert_eq!(
            [7, 13, 16, 18, 22, 23].map(|line| outline.code.contains(line)),
            [false, true, false, false, true, false]
        );
    }
}
