//! Frames as Valgrind prints them, and as Rust's `dhat` does after its example.

use bstr::ByteSlice;

use crate::error::{Error, Result, quoted};
use crate::formats::named_frames::{NamedFrame, intern_frames};
use crate::io::parsers::{hex_number, whole};
use crate::model::{FrameId, ObjectId, Profile, Symbols, TextId};

/// The distinct frames of a recording, by position.
///
/// Inlined frames repeat the address of their host, and so does a recursion. So a frame counts as
/// inlined unless some stack has it last among the frames at its address.
#[derive(Default)]
pub struct FrameTable {
    frames: Vec<NamedFrame>,
    uses: Vec<Uses>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    has_caller: bool,
    is_outermost: bool,
}

impl FrameTable {
    /// Adds `0xADDRESS: NAME (PLACE)`, and returns its position.
    pub fn add(&mut self, text: &[u8], symbols: &mut Symbols) -> Result<usize> {
        let frame = parse(text, symbols);
        Ok(self.push(frame.ok_or_else(|| Error::new(format!("not a frame: {}", quoted(text))))?))
    }

    /// Adds a frame of which nothing is known, and returns its position.
    pub fn add_unknown(&mut self) -> usize {
        self.push(NamedFrame::default())
    }

    fn push(&mut self, frame: NamedFrame) -> usize {
        self.frames.push(frame);
        self.uses.push(Uses::default());
        self.frames.len() - 1
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// Takes note that a stack has `caller` after `frame`. `None` is a caller that was left out.
    #[inline]
    pub fn note_caller(&mut self, frame: usize, caller: Option<usize>) {
        let address = self.frames[frame].address;
        if address == 0 || caller.is_none_or(|caller| self.frames[caller].address != address) {
            self.frames[frame].inlined = false;
            self.uses[frame].has_caller |= address != 0;
        }
    }

    /// Takes note that a stack ends with this frame.
    pub fn note_outermost(&mut self, frame: usize) {
        (self.frames[frame].inlined, self.uses[frame].is_outermost) = (false, true);
    }

    /// Whether a stack ends with a frame that has a caller in another, as when depth is limited.
    pub fn has_cut_stacks(&self) -> bool {
        self.uses.iter().any(|uses| uses.has_caller && uses.is_outermost)
    }

    /// The model's frame for each position, once all callers are noted.
    pub fn finish(self, symbols: &mut Symbols) -> Vec<FrameId> {
        intern_frames(&self.frames, symbols)
    }
}

/// Valgrind has no name for some inlined functions, as in Rust. Their cost goes to their hosts.
pub fn drop_nameless_inlined(profile: &mut Profile) -> Result<()> {
    let Some(placeholder) = profile.symbols.texts.find("UnknownInlinedFun") else { return Ok(()) };
    profile.expand_frames(|symbols, frame| {
        let function = symbols.frames[frame].function;
        (symbols.functions[function].symbol == placeholder).then(Box::default)
    })
}

/// The note for [`FrameTable::has_cut_stacks`]. `setting` is what gives deeper ones.
pub fn cut_stacks_note(setting: &str) -> String {
    format!(
        "some stacks lack their outermost callers, whose inclusive costs are then too low; record \
         with a larger {setting}"
    )
}

fn parse(text: &[u8], symbols: &mut Symbols) -> Option<NamedFrame> {
    let (address, rest) = text.split_once_str(":")?;
    let address = whole(hex_number, address)?;
    let mut frame = NamedFrame { address, inlined: true, ..NamedFrame::default() };
    let mut name = rest.trim_ascii();
    if let Some((before, place)) = split_last_parentheses(name) {
        if let Some(path) = place.strip_prefix(b"in ").or_else(|| place.strip_prefix(b"within ")) {
            (name, frame.object) = (before, object(path, symbols));
        } else if let Some((file, line, column)) = source_place(place) {
            name = before;
            (frame.file, frame.line, frame.column) = (known_text(file, symbols), line, column);
        }
    }
    Some(NamedFrame { name: known_text(name, symbols), ..frame })
}

fn object(path: &[u8], symbols: &mut Symbols) -> ObjectId {
    if path == b"???" { ObjectId::UNKNOWN } else { symbols.object(path) }
}

fn known_text(text: &[u8], symbols: &mut Symbols) -> TextId {
    if text == b"???" { TextId::EMPTY } else { symbols.text(text) }
}

/// Splits `BEFORE (INSIDE)`. Both may hold parentheses, and a path may hold some that do not pair.
fn split_last_parentheses(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_suffix(b")")?;
    let mut depth = 1_usize;
    let paired = text.iter().rposition(|&byte| {
        depth += usize::from(byte == b')');
        depth -= usize::from(byte == b'(');
        depth == 0
    });
    let space = match paired {
        Some(open) if text[..open].ends_with(b" ") => open - 1,
        _ => text.rfind(" (")?,
    };
    Some((&text[..space], &text[space + 2..]))
}

/// `FILE:LINE`, or `FILE:LINE:COLUMN`.
fn source_place(text: &[u8]) -> Option<(&[u8], u32, u32)> {
    let (before, last) = split_number(text)?;
    Some(split_number(before).map_or((before, last, 0), |(file, line)| (file, line, last)))
}

fn split_number(text: &[u8]) -> Option<(&[u8], u32)> {
    let (before, digits) = text.rsplit_once_str(":")?;
    Some((before, whole(nom::character::complete::u32, digits)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_split_from_the_right() {
        for (text, expected) in [
            ("0x1A: f(int (*)(int)) const (a.cc:7)", "f(int (*)(int)) const||a.cc|7|0"),
            ("0x1A: (below main) (start.h:58)", "(below main)||start.h|58|0"),
            ("0x1A: (below main)", "(below main)|||0|0"),
            ("0x1A: f(void (int))", "f(void (int))|||0|0"),
            ("0x1A: operator() (/x (copy)/a.h:3)", "operator()||/x (copy)/a.h|3|0"),
            ("0x1A: g (/x(y/a.c:3)", "g||/x(y/a.c|3|0"),
            ("0x1A: ??? (in /lib/a.so (deleted))", "|/lib/a.so (deleted)||0|0"),
            ("0x1A: fopen@@GLIBC_2.2.5 (iofopen.c:86)", "fopen@@GLIBC_2.2.5||iofopen.c|86|0"),
            ("0x1a: <a::B as c::D>::e (src/b.rs:10:41)", "<a::B as c::D>::e||src/b.rs|10|41"),
            ("0x1a: a::b (C:\\a.rs:10:41)", "a::b||C:\\a.rs|10|41"),
            ("0x1a: a::b (???:0:0)", "a::b|||0|0"),
            ("0x1A: ???", "|||0|0"),
        ] {
            let mut symbols = Symbols::default();
            let frame = parse(text.as_bytes(), &mut symbols).unwrap();
            let texts = [frame.name, symbols.objects[frame.object].path, frame.file];
            let texts = texts.map(|text| &symbols.texts[text]).join("|");
            assert_eq!(format!("{texts}|{}|{}", frame.line, frame.column), expected);
            assert_eq!(frame.address, 0x1a);
        }
    }
}
