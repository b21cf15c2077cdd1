//! Strings that jiter refuses or leaves encoded: those with escapes, half a surrogate pair, or
//! control characters. serde_json accepts them all when it is asked for bytes.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};

/// The content of the string that `text` starts with, and the length of its literal.
pub fn decode(text: &[u8]) -> serde_json::Result<(Vec<u8>, usize)> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    let Bytes(content) = values.next().transpose()?.unwrap_or_default();
    Ok((content, values.byte_offset()))
}

#[derive(Default)]
struct Bytes(Vec<u8>);

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl Visitor<'_> for Bytes {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.to_vec()))
    }
}
