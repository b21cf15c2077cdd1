//! Paths as profiles record them, which may be from another system.

/// What separates the components of a recorded path.
pub const SEPARATORS: [char; 2] = ['/', '\\'];

/// The last component of a recorded path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

/// The last component of an object's path.
pub fn object_name(path: &str) -> &str {
    file_name(without_deleted(path))
}

/// An object's path less the remark that the kernel adds once the file is gone.
pub fn without_deleted(path: &str) -> &str {
    path.strip_suffix(" (deleted)").unwrap_or(path)
}

/// The path that perf gives the kernel. In a mapping, the name of a symbol follows it.
pub const KERNEL: &str = "[kernel.kallsyms]";

/// The path of the library that the kernel puts in every process.
pub const VDSO: &str = "[vdso]";

/// Where a process writes its perf map. perf also gives this path to all its generated code.
pub fn perf_map_path(pid: i32) -> String {
    format!("/tmp/perf-{pid}.map")
}

/// The process whose perf map has this path.
pub fn perf_map_pid(path: &str) -> Option<i32> {
    object_name(path).strip_prefix("perf-")?.strip_suffix(".map")?.parse().ok()
}

/// Whether a path ends in `jit-PID.dump`.
pub fn is_jitdump_name(path: &str) -> bool {
    let name = object_name(path);
    name.starts_with("jit-") && name.ends_with(".dump")
}
