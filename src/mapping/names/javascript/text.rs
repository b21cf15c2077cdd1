//! Source text, addressed by line and UTF-16 column as V8 and source maps do.

/// A line and a column, both counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

/// How far into the text a character ends.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    units: usize,
}

pub struct Text {
    content: String,
    line_starts: Vec<usize>,
    /// One for each character outside ASCII.
    wide: Vec<Extent>,
}

impl Text {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self::new(
            String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        )
    }

    pub fn new(content: String) -> Self {
        let bytes = content.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
        let breaks = breaks.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let mut line_starts: Vec<_> = [0].into_iter().chain(breaks.map(|at| at + 1)).collect();
        let mut wide = Vec::<Extent>::new();
        if !content.is_ascii() {
            for (at, character) in content.char_indices().filter(|(_, it)| !it.is_ascii()) {
                let last = wide.last().copied().unwrap_or_default();
                let units = last.units + (at - last.bytes) + character.len_utf16();
                wide.push(Extent { bytes: at + character.len_utf8(), units });
                if matches!(character, '\u{2028}' | '\u{2029}') {
                    line_starts.push(at + character.len_utf8());
                }
            }
            line_starts.sort();
        }
        Self { content, line_starts, wide }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// A line, counted from 0, without its end.
    pub fn line(&self, line: u32) -> Option<&str> {
        let start = *self.line_starts.get(line as usize)?;
        let end = self.line_starts.get(line as usize + 1).copied().unwrap_or(self.content.len());
        Some(self.content[start..end].trim_end_matches(['\n', '\r', '\u{2028}', '\u{2029}']))
    }

    /// The offset in bytes of a place, if that is in its line or at the end of it.
    pub fn offset(&self, place: LineColumn) -> Option<usize> {
        let start = *self.line_starts.get(place.line as usize)?;
        let units = self.units_before(start) + place.column as usize;
        let passed = &self.wide[..self.wide.partition_point(|it| it.units <= units)];
        let last = passed.last().copied().unwrap_or_default();
        let offset = last.bytes + (units - last.units);
        (offset <= start + self.line(place.line)?.len()).then_some(offset)
    }

    pub fn place(&self, offset: usize) -> LineColumn {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let column = self.units_before(offset) - self.units_before(self.line_starts[line]);
        LineColumn { line: line as u32, column: column as u32 }
    }

    fn units_before(&self, offset: usize) -> usize {
        let passed = &self.wide[..self.wide.partition_point(|it| it.bytes <= offset)];
        let last = passed.last().copied().unwrap_or_default();
        last.units + (offset - last.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::{LineColumn, Text};

    #[test]
    fn columns_count_utf16_units_and_lines_end_as_in_javascript() {
        let text = Text::new("é😀a\r\nb\rc\u{2028}€d\n".into());
        for (letter, line, column) in [('a', 0, 3), ('b', 1, 0), ('c', 2, 0), ('d', 3, 1)] {
            let (offset, place) =
                (text.as_str().find(letter).unwrap(), LineColumn { line, column });
            assert_eq!((text.place(offset), text.offset(place)), (place, Some(offset)));
        }
        assert_eq!(text.offset(LineColumn { line: 0, column: 5 }), None);
        assert_eq!(text.offset(LineColumn { line: 5, column: 0 }), None);
    }
}
