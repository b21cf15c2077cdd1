//! Reading mapping files of every kind, which is told from their content.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use walkdir::{DirEntry, WalkDir};

use super::cython::{self, debug_xml};
use super::generated_c::{Build, Generator, Translation, Unit, line_directives};
use super::javascript::source_map::{self, ScriptMap};
use super::nim::{self, ndi};
use super::paths::read_start;
use super::rules::{self, Rules};
use super::translators;
use crate::error::{Error, ErrorKind, Result};
use crate::io::consulted::note_read;
use crate::io::files::read_file;
use crate::io::parallel;
use crate::message::{Setting, message};
use crate::model::Remarks;

/// How much of a file in a folder is looked at before it is passed over.
pub const HEAD_BYTES: u64 = 4096;
/// In a folder, the files that are searched from end to end for `#line`.
const C_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "c++", "m", "mm"];
/// Fewer files and bytes than these are read sooner than threads start.
const PARALLEL_FILES: usize = 32;
const PARALLEL_BYTES: u64 = 1 << 20;

/// All that has been read.
#[derive(Default)]
pub struct MappingFiles {
    pub builds: Vec<Build>,
    /// The position of each build, by its path.
    positions: HashMap<PathBuf, usize>,
    pub rules: Vec<Rules>,
    pub script_maps: Vec<ScriptMap>,
    /// The recorded paths that have been followed in search of mapping files.
    pub followed: HashSet<String>,
}

enum MappingFile {
    Unit(Unit),
    Rules(Rules),
    ScriptMap(ScriptMap),
}

impl MappingFiles {
    /// Reads the files and folders that the user named.
    pub fn read(paths: &[PathBuf], remarks: &mut Remarks) -> Result<Self> {
        let mut files = Self::default();
        for path in paths {
            if path.is_dir() {
                files.add_all(&files_below(path, usize::MAX)?, true, remarks)?;
            } else {
                files.add(read_named(path).map_err(|error| error.in_file(path))?, true);
            }
        }
        Ok(files)
    }

    /// Adds those of these files that are mapping files.
    pub fn add_all(
        &mut self,
        paths: &[PathBuf],
        is_named: bool,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let read = |path: &PathBuf| read_if_mapping(path).map_err(|error| error.in_file(path));
        let bytes =
            || paths.iter().flat_map(|path| path.metadata()).map(|it| it.len()).sum::<u64>();
        let is_large =
            paths.len() >= PARALLEL_FILES || paths.len() > 1 && bytes() >= PARALLEL_BYTES;
        let results = parallel::map(paths, is_large, read);
        for (path, result) in paths.iter().zip(results) {
            match result {
                Ok(file) => file.into_iter().for_each(|file| self.add(file, is_named)),
                // People write these, and want to hear of mistakes. Tools leave the others about.
                Err(error) if read_file(path).is_ok_and(|text| rules::detect(&text)) => {
                    return Err(error);
                }
                Err(error) => remarks.warn(format!("{error}; the file is not used")),
            }
        }
        Ok(())
    }

    fn add(&mut self, file: MappingFile, is_named: bool) {
        let unit = match file {
            MappingFile::Unit(unit) => unit,
            MappingFile::Rules(rules) => return self.rules.push(rules),
            MappingFile::ScriptMap(map) => return self.script_maps.push(map),
        };
        let generator = unit.generator;
        // Nim's files belong together by their folder, the nimcache, and so do CHICKEN's units.
        let is_grouped = generator == Generator::Nim
            || matches!(unit.translation, Some(Translation::Chicken(_)));
        let path = match unit.path.parent() {
            Some(folder) if is_grouped && folder == "" => ".".as_ref(),
            Some(folder) if is_grouped => folder,
            _ => &*unit.path,
        };
        let position = *self.positions.entry(path.into()).or_insert(self.builds.len());
        if position == self.builds.len() {
            self.builds.push(Build { path: path.into(), generator, units: Vec::new(), is_named });
        }
        self.builds[position].units.push(unit);
    }
}

/// The regular files in a folder and below it, by name, except in hidden folders such as `.git`.
pub fn files_below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    std::fs::read_dir(folder).map_err(|error| Error::from(error).in_file(folder))?;
    let walk = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter();
    let paths = walk.filter_entry(is_shown).flatten().map(DirEntry::into_path);
    Ok(paths.filter(|path| path.is_file()).collect())
}

fn read_named(path: &Path) -> Result<MappingFile> {
    let text = read_file(path)?;
    if let Some(file) = parse(path, &text)? {
        return Ok(file);
    }
    if let Some(map) = source_map::read_from_script(path, &text)? {
        return Ok(MappingFile::ScriptMap(map));
    }
    // These say what is wrong with a file whose very start is.
    if rules::has_version(&text) {
        return Rules::read(path, &text).map(MappingFile::Rules);
    }
    if path.extension().is_some_and(|extension| extension == "ndi") {
        return ndi::read(path, &text).map(MappingFile::Unit);
    }
    Err(ErrorKind::UnknownFormat.because(match text.trim_ascii_start().first() {
        None => message!["the mapping file is empty"],
        Some(b'{') if text.contains_str("\"outputFile\"") => {
            message!["this file of Nim's has no names in it; pass its folder to ", Setting::Maps]
        }
        Some(b'{') => {
            message!["this JSON is neither a source map nor has it `\"symconv_mapping\": 1`"]
        }
        Some(_) => message![
            "not a mapping file: expected C from Nim, Cython, Vala, mypyc or CHICKEN or with `#line`, \
             an .ndi table, the XML of `cython --gdb`, a source map, or symconv's JSON"
        ],
    }))
}

fn read_if_mapping(path: &Path) -> Result<Option<MappingFile>> {
    let extension = path.extension().unwrap_or_default();
    if !C_EXTENSIONS.iter().any(|known| extension == *known) {
        let head = read_start(path, HEAD_BYTES)?;
        let is_json = matches!(head.trim_ascii_start(), [b'{' | b')', ..]);
        let is_generated = nim::c_markers::detect(&head) || cython::c_markers::detect(&head);
        let is_c = is_generated && !head.contains(&0) && extension != "h";
        if !(is_json || is_c || ndi::detect(&head) || debug_xml::detect(&head)) {
            return Ok(None);
        }
    }
    let file = parse(path, &read_file(path)?);
    if !matches!(file, Ok(None)) {
        note_read(path);
    }
    file
}

fn parse(path: &Path, text: &[u8]) -> Result<Option<MappingFile>> {
    let head = &text[..text.len().min(HEAD_BYTES as usize)];

    Ok(if rules::detect(text) {
        Some(MappingFile::Rules(Rules::read(path, text)?))
    } else if source_map::detect(text) {
        Some(MappingFile::ScriptMap(source_map::read(path, text)?))
    } else if debug_xml::detect(head) {
        Some(MappingFile::Unit(debug_xml::read(path, text)?))
    } else if ndi::detect(head) {
        Some(MappingFile::Unit(ndi::read(path, text)?))
    } else if nim::c_markers::detect(head) {
        Some(MappingFile::Unit(nim::c_markers::read(path, text)))
    } else if cython::c_markers::detect(head) {
        Some(MappingFile::Unit(cython::c_markers::read(path, text)))
    } else if let Some(unit) = translators::read(path, head, text) {
        Some(MappingFile::Unit(unit))
    } else if line_directives::detect(text) {
        Some(MappingFile::Unit(line_directives::read(path, text)))
    } else {
        None
    })
}
