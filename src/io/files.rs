//! Reading whole files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits::MAX_WHOLE_INPUT_BYTES;

/// The content as it is or, if it has a byte order mark, in UTF-8 without that.
pub fn decoded<R: Read>(source: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// All of a source, unless that is past the limit.
pub fn read_whole(source: impl Read, expected_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_bytes.min(MAX_WHOLE_INPUT_BYTES) as usize + 1);
    source.take(MAX_WHOLE_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_WHOLE_INPUT_BYTES {
        let limit = MAX_WHOLE_INPUT_BYTES >> 20;
        let cause = format!("the content is larger than the limit of {limit} MiB");
        return Err(io::Error::new(io::ErrorKind::OutOfMemory, cause));
    }
    Ok(bytes)
}

/// A file's [`decoded`] content.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_whole(decoded(file), size)
}

/// The content of a file that a profile or a mapping file names, if it is readable and regular.
pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    if path.is_file() { read_file(path).ok() } else { None }
}
