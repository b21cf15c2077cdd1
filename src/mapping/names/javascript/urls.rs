//! From the URLs in profiles, scripts and source maps to files.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::mapping::names::paths::{absolute, resolve};

/// How far above a source map the root of a webpack project may be.
const MAX_LEVELS: usize = 8;

/// Node names an ES module by its URL, and any other script by its path.
pub fn script_path(script: &str) -> String {
    file_url_path(script).map_or_else(|| script.into(), |path| path.to_string_lossy().into())
}

fn file_url_path(url: &str) -> Option<PathBuf> {
    if url.starts_with("file:") { Url::parse(url).ok()?.to_file_path().ok() } else { None }
}

/// The file that a script's `sourceMappingURL` means. Some bundlers do not escape it.
pub fn linked_file(script: &Path, url: &str) -> Option<PathBuf> {
    let joined = Url::from_file_path(absolute(script)).ok()?.join(url).ok()?;
    if joined.scheme() != "file" {
        return None;
    }
    Some(existing_or_first(joined.to_file_path().ok()?, resolve(script, url)))
}

fn existing_or_first(first: PathBuf, second: PathBuf) -> PathBuf {
    if first != second && !first.exists() && second.exists() { second } else { first }
}

/// Where one of a map's `sources` is.
pub enum SourcePath {
    /// On this machine, by its place relative to the map. It moves with the map.
    Nearby(PathBuf),
    /// An absolute path of the machine that made the map.
    Absolute(String),
    /// A URL or a name that leads to no file.
    Virtual(String),
}

impl SourcePath {
    pub fn new(source: &str, map: &Path) -> Self {
        let decoded = percent_decode_str(source).decode_utf8().unwrap_or(source.into());
        if let Some(path) = file_url_path(source) {
            Self::Absolute(path.to_string_lossy().into())
        } else if let Some(rest) = decoded.strip_prefix("webpack://") {
            Self::in_webpack_project(rest, map)
        } else if source.starts_with('/') {
            let path = existing_or_first(absolute((*decoded).as_ref()), absolute(source.as_ref()));
            Self::Absolute(path.to_string_lossy().into())
        } else if Url::parse(source).is_ok() {
            Self::Virtual(decoded.into())
        } else {
            // tsc and Rollup write paths where the format has URLs.
            let path = |text: &str| resolve(map, &text.replace('\\', "/"));
            Self::Nearby(existing_or_first(path(&decoded), path(source)))
        }
    }

    /// `NAMESPACE/./src/app.ts` is relative to a folder that the map does not name.
    fn in_webpack_project(source: &str, map: &Path) -> Self {
        let dots = ["/./", "/../"].iter().filter_map(|dots| source.find(dots)).min();
        // The namespace is the package's name, which may have a scope.
        let slashes = usize::from(source.starts_with('@'));
        let slash = dots.or_else(|| Some(source.match_indices('/').nth(slashes)?.0));
        let path = slash.map_or(source, |at| &source[at + 1..]);
        let path = path.trim_start_matches("./");
        if path.starts_with('/') {
            return Self::Absolute(path.into());
        }
        let map = absolute(map);
        let files = map.ancestors().skip(1).take(MAX_LEVELS).map(|it| absolute(&it.join(path)));
        // `dist/app.js` is not the `./app.js` that it was made from.
        let mut files = files.filter(|file| *file != map && *file != map.with_extension(""));
        files.find(|file| file.is_file()).map_or_else(|| Self::Virtual(path.into()), Self::Nearby)
    }
}

/// The path that stands to `recorded_script` as `file` does to `script`.
pub fn as_recorded(file: &Path, script: &Path, recorded_script: &Path) -> PathBuf {
    let mut folders = script.ancestors().zip(recorded_script.ancestors()).skip(1);
    let moved = folders.find_map(|(here, there)| Some(there.join(file.strip_prefix(here).ok()?)));
    moved.filter(|path| path.is_absolute()).unwrap_or_else(|| file.to_owned())
}
