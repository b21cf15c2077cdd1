//! Reading whole files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::consulted::note_read;
use crate::limits::{MAX_SOURCE_BYTES, MAX_WHOLE_INPUT_BYTES};

/// The content as it is or, if it has a byte order mark, in UTF-8 without that.
pub fn decoded<R: Read>(source: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// All of a source, unless that is past the limit.
pub fn read_whole(source: impl Read, expected_bytes: u64) -> io::Result<Vec<u8>> {
    check_size(expected_bytes)?;
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    source.take(MAX_WHOLE_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64).map(|()| bytes)
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes <= MAX_WHOLE_INPUT_BYTES {
        return Ok(());
    }
    let cause =
        format!("the content is larger than the limit of {} MiB", MAX_WHOLE_INPUT_BYTES >> 20);
    Err(io::Error::new(io::ErrorKind::OutOfMemory, cause))
}

/// A file's [`decoded`] content.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_whole(decoded(file), size)
}

/// The content of a file that a profile or a mapping file names, if it is readable and regular.
pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    if path.is_file() { read_file(path).ok().inspect(|_| note_read(path)) } else { None }
}

/// Like [`read_regular`], for a file that is to hold source code. A profile may name any file, so one
/// that is too large or that starts like no text is not read on.
pub fn read_source(path: &Path) -> Option<Vec<u8>> {
    let size =
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SOURCE_BYTES)?.len();
    let (mut text, mut source) = (Vec::new(), decoded(File::open(path).ok()?.take(size)));
    source.by_ref().take(1024).read_to_end(&mut text).ok().filter(|_| !text.contains(&0))?;
    source.read_to_end(&mut text).ok()?;
    note_read(path);
    Some(text)
}

/// When a file was last changed.
pub fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}
