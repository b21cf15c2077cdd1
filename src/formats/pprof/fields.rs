//! Cutting an encoded profile into its fields, so that each can be decoded when it is needed.

use prost::decode_length_delimiter;

/// The field of a profile that holds a sample.
pub const SAMPLE: u8 = 2;

/// One field of the outermost message.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub number: u8,
    pub offset: u64,
    /// With its key, which makes it a message of one field.
    pub encoded: &'a [u8],
    /// Without its key and length.
    pub content: &'a [u8],
}

/// Why there are no more fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Whole,
    CutShort,
    Invalid,
}

/// The fields of a profile, up to the first that is not whole.
pub struct Fields<'a> {
    bytes: &'a [u8],
    offset: usize,
    pub end: End,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0, end: End::Whole }
    }

    /// Where the next field starts.
    pub fn offset(&self) -> u64 {
        self.offset as u64
    }

    fn split(&self) -> Result<Field<'a>, End> {
        let all = &self.bytes[self.offset..];
        let mut rest = all;
        let key = varint(&mut rest)?;
        let number =
            u8::try_from(key >> 3).ok().filter(|&number| number > 0).ok_or(End::Invalid)?;
        let len = match key & 7 {
            0 => varint(&mut rest).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut rest)?,
            5 => 4,
            _ => return Err(End::Invalid),
        };
        let content = rest.get(..len).ok_or(End::CutShort)?;
        let encoded = &all[..all.len() - rest.len() + len];
        Ok(Field { number, offset: self.offset(), encoded, content })
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        if self.offset == self.bytes.len() {
            return None;
        }
        let field = self.split().map_err(|end| self.end = end).ok()?;
        self.offset += field.encoded.len();
        Some(field)
    }
}

fn varint(bytes: &mut &[u8]) -> Result<usize, End> {
    const LONGEST: usize = 10;
    let end = if bytes.len() < LONGEST { End::CutShort } else { End::Invalid };
    decode_length_delimiter(bytes).map_err(|_| end)
}
