//! What mypyc's C says of the source: its modules, and where each wrapper says its function is.

use std::path::Path;

use bstr::ByteSlice;

use crate::demangle::mypyc::{unescape, wrapped};
use crate::mapping::names::generated_c::{
    FileTable, PythonFunction, PythonModules, Translation, Unit, line_directives, scan,
};

pub fn detect(head: &[u8]) -> bool {
    head.starts_with(b"#include ") && head.contains_str("#include \"__native_internal")
}

pub fn read(path: &Path, text: &[u8]) -> Unit {
    let (mut modules, mut files) = (PythonModules::default(), FileTable::default());
    let mut wrapper = None;
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(rest) = line.strip_prefix(b"static struct PyModuleDef ") {
            // The name follows `PyModuleDef_HEAD_INIT`.
            let name = lines.nth(1).and_then(|line| scan::literal(line.trim_ascii_start()).ok());
            let prefix = rest.strip_suffix(b"module = {").and_then(module_prefix);
            if let (Some(prefix), Some((_, name))) = (prefix, name) {
                modules.by_prefix.entry(prefix).or_default().name = scan::unescape(name).into();
            }
        } else if line.starts_with(b"PyObject *") && line.ends_with(b"{") {
            let symbol = line[b"PyObject *".len()..].split_once_str("(");
            wrapper = symbol.and_then(|(symbol, _)| wrapped(symbol.to_str().ok()?));
        } else if line == b"}" {
            wrapper = None;
        } else if let Some(call) = traceback(line.trim_ascii_start()) {
            let file = files.spot(&scan::unescape(call.file), 0).file;
            modules.by_prefix.entry(call.module).or_default().file.get_or_insert(file);
            if let Some(path) = wrapper.take() {
                let name = scan::unescape(call.function).into();
                modules.functions.insert(path, PythonFunction { name, line: call.line });
            }
        }
    }
    modules.by_prefix.retain(|_, module| !module.name.is_empty());
    let translation = Some(Translation::Mypyc(modules));
    Unit { files: files.into_paths(), translation, ..line_directives::read_functions(path, text) }
}

struct Traceback<'a> {
    file: &'a [u8],
    function: &'a [u8],
    /// 0 in a function that mypyc added.
    line: u32,
    module: String,
}

/// `CPy_AddTraceback("shop/cart.py", "total", 12, CPyStatic_cart___globals);`
fn traceback(line: &[u8]) -> Option<Traceback<'_>> {
    let (rest, file) = scan::literal(line.strip_prefix(b"CPy_AddTraceback(")?).ok()?;
    let (rest, function) = scan::literal(rest.strip_prefix(b", ")?).ok()?;
    let (line, globals) = rest.strip_prefix(b", ")?.split_once_str(", CPyStatic_")?;
    let prefix = globals.strip_suffix(b"globals);")?;
    let module = module_prefix(prefix.strip_suffix(b"___").unwrap_or(prefix))?;
    Some(Traceback { file, function, line: line.to_str().ok()?.parse().unwrap_or(0), module })
}

fn module_prefix(escaped: &[u8]) -> Option<String> {
    if escaped.is_empty() { Some(String::new()) } else { unescape(escaped.to_str().ok()?) }
}
