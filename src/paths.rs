//! Paths as profiles record them, which may be from another system.

use std::sync::LazyLock;

use regex::Regex;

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

/// A path less the folders in which a toolchain or a package manager keeps its sources. What
/// stays begins with the library's name: `serde-1.0.1/src/de.rs`, `core/src/iter.rs`.
pub fn shorten_path(path: &str) -> &str {
    #[rustfmt::skip]
    const PREFIXES: &[&str] = &[
        r"/rustc/[0-9a-f]+/library/", r"/rustlib/src/rust/library/", r"/rust/deps/",
        r"/registry/src/[[:word:].-]+/", r"/git/checkouts/",
        r"/pkg/mod/", r"/go(-?[0-9.]+)?/src/",
        r"/(site|dist)-packages/", r"/lib(64)?/python[0-9.]+t?/",
        r"/node_modules/",
        r"/c\+\+/(v1|[0-9.]+)/", r"^/usr/(local/)?include/",
        r"/\.nimble/pkgs2?/", r"/(lib/)?nim(-[0-9.]+)?/lib/",
        r"/share/julia/(stdlib/v[0-9.]+/)?", r"/\.julia/packages/",
        r"/gems/", r"/lib/ruby/[0-9.]+/", r"/\.opam/[[:word:].+-]+/lib/", r"^/nix/store/[0-9a-z]+-",
    ];
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        let either_separator = PREFIXES.join("|").replace('/', r"[/\\]");
        Regex::new(&either_separator).expect("the expression is valid")
    });
    let mut rest = path;
    // A prefix ends with the separator that the next begins with.
    while let Some(found) = PREFIX.find_at(path, (path.len() - rest.len()).saturating_sub(1)) {
        rest = &path[found.end()..];
    }
    if rest.is_empty() { path } else { rest }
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

#[cfg(test)]
mod tests {
    use super::shorten_path;

    #[test]
    fn a_path_loses_only_what_a_toolchain_or_a_package_manager_put_before_it() {
        for (prefix, rest) in [
            ("/rustc/0a1b2c/library/", "core/src/iter/mod.rs"),
            ("/opt/cargo/registry/src/index-1949cf8c/", "serde-1.0.1/src/de.rs"),
            (r"C:\Users\dev\.cargo\registry\src\index-6f17\", r"log-0.4.2\src\lib.rs"),
            ("/home/dev/go/pkg/mod/", "example.org/yaml@v3.0.1/decode.go"),
            ("/usr/lib/go-1.22/src/", "runtime/proc.go"),
            ("/app/.venv/lib/python3.12/site-packages/", "yaml/reader.py"),
            ("/app/node_modules/.pnpm/zod@3/node_modules/", "zod/lib/types.js"),
            ("/usr/bin/../lib/gcc/12/../../../include/c++/12/", "bits/stl_vector.h"),
            ("/usr/include/x86_64-linux-gnu/c++/12/", "bits/gthr.h"),
            ("/home/dev/.choosenim/toolchains/nim-2.2.0/lib/", "pure/strutils.nim"),
            ("", "/home/dev/cargo/src/main.rs"),
            ("", "/home/dev/shop/include/cart.h"),
            ("", "/app/node_modules/"),
        ] {
            assert_eq!(shorten_path(&format!("{prefix}{rest}")), rest);
        }
    }
}
