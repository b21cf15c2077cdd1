//! Source Map v3, in a file of its own or inside the JavaScript.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use sourcemap::{DecodedMap, SourceMap};

use crate::error::{Error, Result};
use crate::io::files::read_source;
use crate::io::parsers::json_error;
use crate::mapping::names::paths::{absolute, from_url, resolve};
use crate::model::Remarks;

/// A source map, and where it and its script lie on this machine.
pub struct ScriptMap {
    pub path: PathBuf,
    pub script: PathBuf,
    pub map: SourceMap,
}

pub fn detect(text: &[u8]) -> bool {
    let start = text.trim_ascii_start();
    (start.starts_with(b"{") || start.starts_with(b")]}"))
        && ["\"version\"", "\"sources\"", "\"mappings\""].iter().all(|key| text.contains_str(key))
}

pub fn read(path: &Path, text: &[u8]) -> Result<ScriptMap> {
    let map = flatten(sourcemap::decode_slice(text))?;
    let script = match map.get_file().filter(|file| !file.is_empty()) {
        Some(file) => resolve(path, file),
        None => absolute(&path.with_extension("")),
    };
    Ok(ScriptMap { path: path.into(), script, map })
}

/// The map that a script names in its `sourceMappingURL` comment, if that map is there.
pub fn read_from_script(script: &Path, text: &[u8]) -> Result<Option<ScriptMap>> {
    let last_line = text.trim_ascii_end().rsplit_str("\n").next().unwrap_or_default();
    let Some((_, url)) = last_line.rsplit_once_str("//# sourceMappingURL=") else {
        return Ok(None);
    };
    let url = url.to_str_lossy();
    let (path, map) = if url.starts_with("data:") {
        (script.to_owned(), flatten(sourcemap::decode_data_url(&url)))
    } else {
        let path = resolve(script, &from_url(&url));
        let Some(text) = read_source(&path) else { return Ok(None) };
        (path, flatten(sourcemap::decode_slice(&text)))
    };
    let map = map.map_err(|error| error.in_file(&path))?;
    Ok(Some(ScriptMap { path, script: absolute(script), map }))
}

fn flatten(decoded: sourcemap::Result<DecodedMap>) -> Result<SourceMap> {
    let map = decoded.and_then(|decoded| match decoded {
        DecodedMap::Regular(map) => Ok(map),
        DecodedMap::Index(index) => index.flatten(),
        DecodedMap::Hermes(map) => Ok(SourceMap::clone(&map)),
    });
    map.map_err(|error| match error {
        sourcemap::Error::BadJson(error) => json_error(error),
        error => Error::new(format!("not a valid source map: {error}")),
    })
}

impl ScriptMap {
    /// The map that a script on this machine points to.
    pub fn discover(script: &Path, text: &[u8], remarks: &mut Remarks) -> Option<Self> {
        let found = read_from_script(script, text);
        found.inspect_err(|error| remarks.warn(format!("{error}; the file is not used"))).ok()?
    }
}
