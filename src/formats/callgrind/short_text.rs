//! The small numbers that fill a body, spelled out ahead. Their lengths differ at random, and
//! writing them digit by digit would mostly mispredict.

/// A text of up to four bytes.
#[derive(Clone, Copy)]
pub struct ShortText {
    bytes: [u8; 4],
    len: u8,
}

impl ShortText {
    /// # Panics
    /// If the text is longer.
    pub fn new(text: &str) -> Self {
        let mut bytes = [0; 4];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Self { bytes, len: text.len() as u8 }
    }

    #[inline]
    pub fn append_to(self, text: &mut Vec<u8>) {
        let end = text.len() + usize::from(self.len);
        text.extend_from_slice(&self.bytes);
        text.truncate(end);
    }
}
