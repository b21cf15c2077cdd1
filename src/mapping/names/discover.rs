//! Following the paths in a profile to mapping files. What is found has yet to prove that it fits.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::files::{HEAD_BYTES, MappingFiles, files_below};
use super::generated_c::Generator;
use super::paths::{absolute, read_start};
use super::programs::Programs;
use super::{cython, nim, translators};
use crate::error::Result;
use crate::model::Remarks;
use crate::model::Symbols;
use crate::options::MapOptions;

impl MappingFiles {
    /// Looks for the C that the compilers wrote, unless the user has named it.
    pub fn discover(
        &mut self,
        symbols: &Symbols,
        programs: &Programs,
        options: &MapOptions,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let wants_nim = !self.builds.iter().any(|build| build.generator == Generator::Nim);
        let (mut c_files, mut nimcaches) = (IndexSet::new(), Vec::new());
        for (id, function) in symbols.functions.iter() {
            let (symbol, file) = (&symbols.texts[function.symbol], &symbols.texts[function.file]);
            if !file.is_empty() && cython::is_own_symbol(symbol) && self.is_first_visit(file) {
                c_files.extend(cython::unnamed_c_file(file, &self.builds, options));
            } else if wants_nim && programs.of(function.object).nim_scheme.is_some() {
                if self.is_first_visit(file) {
                    nimcaches.extend(nim::nimcache::holding(file, options));
                }
                if self.is_first_visit(symbols.object_path(id)) {
                    nimcaches.extend(nim::nimcache::of_program(symbols.object_path(id), options));
                }
            }
        }
        for file in translators::expected_c(symbols) {
            if self.is_first_visit(&file)
                && let Some(path) = cython::unnamed_c_file(&file, &self.builds, options)
                && read_start(&path, HEAD_BYTES).is_ok_and(|head| translators::detect(&head))
            {
                c_files.insert(path);
            }
        }
        self.add_all(&Vec::from_iter(c_files), false, remarks)?;
        for folder in nimcaches.iter().map(|folder| absolute(folder)).collect::<BTreeSet<_>>() {
            let mut paths = files_below(&folder, 1).unwrap_or_default();
            paths.retain(|path| {
                let extension = path.extension().unwrap_or_default();
                nim::nimcache::EXTENSIONS.iter().any(|known| extension == *known)
            });
            self.add_all(&paths, false, remarks)?;
        }
        Ok(())
    }

    fn is_first_visit(&mut self, path: &str) -> bool {
        !path.is_empty() && !self.followed.contains(path) && self.followed.insert(path.into())
    }
}
