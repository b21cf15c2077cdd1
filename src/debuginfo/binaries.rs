//! Finding the binary behind an object of a profile.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;

use super::elf::Elf;
use super::search::{Search, same_build};
use super::{Binary, KernelLists, RunningKernel};
use crate::error::Result;
use crate::io::parallel;
use crate::options::MapOptions;
use crate::paths::{VDSO, object_name, without_deleted};

/// A binary for an object, and the reason to believe that it is the right one.
#[derive(Clone)]
pub enum Found {
    /// It has the recorded build id.
    Proved(Arc<Binary>),
    /// The profile has no build id, and the user supplied a file of the object's name.
    Supplied(Arc<Binary>),
    /// It merely lies at the recorded path. The caller must find proof before using it.
    Unproved(Arc<Binary>),
}

impl Found {
    pub fn binary(&self) -> &Arc<Binary> {
        let (Self::Proved(binary) | Self::Supplied(binary) | Self::Unproved(binary)) = self;
        binary
    }
}

/// Why an object has no binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absent {
    Missing,
    /// This file has the object's name, but it is another build.
    Rebuilt(PathBuf),
}

/// The build ids and the paths of some files.
pub(super) type Builds = Vec<(String, PathBuf)>;

/// The binaries that a run may consult, each opened on first use.
pub struct Binaries {
    pub(super) search: Arc<Search>,
    /// By an object's path and build id.
    found: Mutex<HashMap<(String, String), Result<Found, Absent>>>,
    opened: Mutex<HashMap<PathBuf, Arc<Binary>>>,
    named: OnceLock<Vec<Arc<Binary>>>,
    /// By build id.
    kernels: Mutex<HashMap<String, Arc<KernelLists>>>,
    /// What lies in the folders of profiles that name no binary.
    pub(super) folders: Mutex<HashMap<PathBuf, Builds>>,
}

impl Binaries {
    /// Fails if something that `--symbols` names does not exist.
    pub fn new(options: &MapOptions) -> Result<Self> {
        let (found, opened, named, kernels, folders) = Default::default();
        Ok(Self { search: Arc::new(Search::new(options)?), found, opened, named, kernels, folders })
    }

    /// The binary for an object with this path and build id, which may be empty.
    pub fn find(&self, path: &str, build_id: &str) -> Result<Found, Absent> {
        let key = (path.to_owned(), build_id.to_owned());
        let mut found = self.found.lock().expect("a panic ends the run");
        found.entry(key).or_insert_with(|| self.look_for(path, build_id)).clone()
    }

    /// The binary for an object, if it needs no further proof.
    pub fn trusted(&self, path: &str, build_id: &str) -> Option<Arc<Binary>> {
        match self.find(path, build_id).ok()? {
            Found::Proved(binary) | Found::Supplied(binary) => Some(binary),
            Found::Unproved(_) => None,
        }
    }

    /// Starts reading an object if it is the C library. That has frames in nearly every profile,
    /// and its debug file takes long to decompress.
    pub fn prepare_if_libc(&self, path: &str, build_id: &str) {
        if object_name(path).starts_with("libc.so")
            && let Ok(found) = self.find(path, build_id)
        {
            found.binary().prepare();
        }
    }

    /// Starts reading what will name the functions of the kernel with a build id.
    pub fn prepare_kernel(&self, build_id: &str) {
        if let Some(image) = self.trusted("vmlinux", build_id) {
            return image.prepare();
        }
        let lists = self.kernel_lists(build_id);
        parallel::in_background(move || _ = lists.iter().next());
    }

    pub fn kernel_lists(&self, build_id: &str) -> Arc<KernelLists> {
        let mut kernels = self.kernels.lock().expect("a panic ends the run");
        let new = || Arc::new(KernelLists::new(self.search.clone(), build_id));
        kernels.entry(build_id.to_owned()).or_insert_with(new).clone()
    }

    /// A file that has an object's name and would have been used, were it the recorded build.
    pub fn other_build(&self, path: &str, build_id: &str) -> Option<PathBuf> {
        if build_id.is_empty() {
            return None;
        }
        let first =
            self.supplied(path).chain(Elf::open(Path::new(without_deleted(path)))).next()?;
        (!same_build(&first.build_id, build_id)).then_some(first.path)
    }

    /// Takes the caller's word that the file at a path is the recorded one. Returns its build id.
    pub fn mark_verified(&self, path: &str, binary: Arc<Binary>) -> String {
        let build_id = binary.build_id().to_owned();
        let mut found = self.found.lock().expect("a panic ends the run");
        found.insert((path.to_owned(), build_id.clone()), Ok(Found::Proved(binary)));
        build_id
    }

    /// The binaries that were themselves arguments of `--symbols`, less the debug files of others.
    pub fn named(&self) -> &[Arc<Binary>] {
        self.named.get_or_init(|| {
            let paths = self.search.supplied().iter().filter(|file| file.named);
            let mut files: Vec<_> = paths.filter_map(|file| Elf::open(&file.path)).collect();
            files.sort_by_key(|file| !file.has_code());
            let mut named: Vec<Arc<Binary>> = Vec::new();
            for file in files {
                if !named.iter().any(|known| same_build(known.build_id(), &file.build_id)) {
                    named.push(self.adopt(file));
                }
            }
            named
        })
    }

    fn look_for(&self, path: &str, build_id: &str) -> Result<Found, Absent> {
        let with_code_first = |file: &Elf| !file.has_code();
        if build_id.is_empty() {
            return match self.supplied(path).min_by_key(with_code_first) {
                Some(file) => Ok(Found::Supplied(self.adopt(file))),
                None => {
                    in_place(path).map(|it| Found::Unproved(self.adopt(it))).ok_or(Absent::Missing)
                }
            };
        }
        let namesakes = self.supplied(path).chain(in_place(path));
        let right = namesakes.filter(|file| same_build(&file.build_id, build_id));
        match right.chain(self.search.with_build_id(build_id)).min_by_key(with_code_first) {
            Some(file) => Ok(Found::Proved(self.adopt(file))),
            None => Err(self.other_build(path, build_id).map_or(Absent::Missing, Absent::Rebuilt)),
        }
    }

    /// The files that `--symbols` and `--remap-path` offer for an object's path.
    fn supplied(&self, path: &str) -> impl Iterator<Item = Elf> + use<> {
        self.search.offered_for(without_deleted(path)).into_iter().filter_map(|it| Elf::open(&it))
    }

    /// The one binary for a file, so that its tables are built once.
    pub(super) fn adopt(&self, file: Elf) -> Arc<Binary> {
        let mut opened = self.opened.lock().expect("a panic ends the run");
        let entry = opened.entry(file.path.clone());
        entry.or_insert_with(|| Arc::new(Binary::new(file, self.search.clone()))).clone()
    }
}

fn in_place(path: &str) -> Option<Elf> {
    if path == VDSO { RunningKernel::vdso() } else { Elf::open(Path::new(without_deleted(path))) }
}
