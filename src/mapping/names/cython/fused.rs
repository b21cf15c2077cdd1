//! The types that each specialisation of a function with fused types was compiled for.
//!
//! Its symbol only numbers them. They are those of the parameters that differ from its siblings'.

use std::cell::OnceCell;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::c_text::{CText, word_starting};
use crate::demangle::cython::without_scopes;
use crate::mapping::names::generated_c::Definition;

const PARAMETER: &str = "__pyx_v_";
const TYPE_INFO: &str = "__Pyx_TypeInfo_";
const TO_MEMORY_VIEW: &str = "__Pyx_PyObject_to_MemoryviewSlice_";
/// More parameters than this are not compared, which keeps the work linear.
const MAX_PARAMETERS: usize = 128;

/// The C of one specialisation.
#[derive(Default)]
pub struct Specialisation<'a> {
    /// The function that has its parameters with their C types.
    pub body: &'a [u8],
    /// The function that converts them from Python's objects, or nothing.
    pub wrapper: &'a [u8],
}

pub struct Types<'a> {
    text: &'a CText<'a>,
    definitions: &'a [Definition],
    /// For a description of a buffer's elements, or a function that uses one, the type that it names.
    elements: OnceCell<HashMap<&'a str, &'a str>>,
}

impl<'a> Types<'a> {
    pub fn new(text: &'a CText<'a>, definitions: &'a [Definition]) -> Self {
        Self { text, definitions, elements: OnceCell::new() }
    }

    /// `int, short` for each specialisation of one function, if that tells them all apart.
    pub fn of(&self, siblings: &[&Specialisation]) -> Option<Vec<String>> {
        let lists: Vec<_> = siblings.iter().map(|it| parameters(it.body)).collect();
        let mut varying: Vec<Vec<String>> = Vec::new();
        for position in 0..lists.first()?.len() {
            let types = siblings.iter().zip(&lists).map(|(sibling, list)| {
                let &(c_type, name) = list.get(position)?;
                self.parameter_type(c_type, name, sibling)
            });
            let Some(types) = types.collect::<Option<Vec<_>>>() else { continue };
            // Parameters of one fused type vary together.
            if types.iter().any(|it| *it != types[0]) && !varying.contains(&types) {
                varying.push(types);
            }
        }
        let of_sibling =
            |at: usize| varying.iter().map(|types| &*types[at]).collect::<Vec<_>>().join(", ");
        let types: Vec<_> = (0..siblings.len()).map(of_sibling).collect();
        let distinct: HashSet<_> = types.iter().collect();
        (!varying.is_empty() && distinct.len() == types.len()).then_some(types)
    }

    /// For a pointer, a memory view or an array, the type of its elements.
    fn parameter_type(&self, c_type: &str, name: &str, code: &Specialisation) -> Option<String> {
        let declared = match c_type {
            _ if c_type.contains("__Pyx_memviewslice") => {
                let conversion = format!("{PARAMETER}{name} = {TO_MEMORY_VIEW}");
                let converted = line_from(code.wrapper, &conversion);
                converted
                    .and_then(|line| self.element(word_starting(line, TO_MEMORY_VIEW)?))
                    .or_else(|| indexed_type(code.body, name))?
            }
            _ if c_type.contains("PyObject") || c_type.contains("PyArrayObject") => {
                let buffer = format!("(PyObject*){PARAMETER}{name}, &{TYPE_INFO}");
                match line_from(code.body, &buffer) {
                    Some(line) => self.element(word_starting(line, TYPE_INFO)?)?,
                    None => return python_type(code.wrapper, name),
                }
            }
            _ => c_type,
        };
        Some(spelled(declared))
    }

    fn element(&self, word: &str) -> Option<&'a str> {
        self.elements.get_or_init(|| self.read_elements()).get(word).copied()
    }

    fn read_elements(&self) -> HashMap<&'a str, &'a str> {
        let text = self.text.all();
        let description = |at: usize| {
            let line = text[at..].lines().next()?;
            let name = line.split_str("\"").nth(1)?.to_str().ok()?;
            Some((word_starting(line, TYPE_INFO)?, name))
        };
        let mut elements: HashMap<_, _> =
            text.find_iter("__Pyx_TypeInfo __Pyx_TypeInfo_").filter_map(description).collect();
        for converter in self.definitions.iter().filter(|it| it.symbol.starts_with(TO_MEMORY_VIEW))
        {
            let described = word_starting(self.text.of(converter), TYPE_INFO);
            if let Some(&name) = described.and_then(|it| elements.get(it)) {
                elements.insert(&converter.symbol, name);
            }
        }
        elements
    }
}

/// ` [fused 1_0]`, for a specialisation whose types are not known.
pub fn numbered(specialisation: &str) -> String {
    if specialisation.is_empty() { String::new() } else { format!(" [fused {specialisation}]") }
}

/// The C type and the name of each parameter that the source declares.
fn parameters(function: &[u8]) -> Vec<(&str, &str)> {
    let head = function.lines().next().and_then(|line| line.to_str().ok()).unwrap_or_default();
    let list = head.split_once('(').map_or("", |(_, list)| list);
    let declared = list.split(',').filter_map(|parameter| parameter.split_once(PARAMETER));
    // A type with a comma or a parenthesis in it, such as a function's, is not understood.
    let is_whole =
        |c_type: &str| !c_type.contains(['(', ')']) && c_type.contains('<') == c_type.contains('>');
    declared
        .filter(|(c_type, _)| is_whole(c_type))
        .map(|(c_type, name)| (c_type, name.trim_end_matches([')', '{', ' '])))
        .take(MAX_PARAMETERS)
        .collect()
}

/// The rest of the first line that holds a text, from that text on.
fn line_from<'a>(function: &'a [u8], text: &str) -> Option<&'a [u8]> {
    function[function.find(text)?..].lines().next()
}

/// The type in `(*((double *) ( /* dim=0 */ (__pyx_v_xs.data + …`, which reads an element.
fn indexed_type<'a>(body: &'a [u8], name: &str) -> Option<&'a str> {
    let data = format!("{PARAMETER}{name}.data");
    body.find_iter(&data).find_map(|at| {
        let line = &body[body[..at].rfind_byte(b'\n')?..at];
        let (cast, rest) = line.rsplit_once_str("(*((")?.1.split_once_str("*) ( /* dim=")?;
        if rest.contains_str(PARAMETER) { None } else { cast.to_str().ok() }
    })
}

/// The built-in type that a wrapper demands of an argument, or `object`.
fn python_type(wrapper: &[u8], name: &str) -> Option<String> {
    if wrapper.is_empty() {
        return None;
    }
    let test = format!("__Pyx_ArgTypeTest(((PyObject *){PARAMETER}{name}), ");
    let Some(line) = line_from(wrapper, &test) else { return Some("object".into()) };
    let tested = word_starting(line[test.len()..].strip_prefix(b"(&")?, "Py")?;
    Some(match tested.strip_prefix("Py")?.strip_suffix("_Type")? {
        "Unicode" | "String" => "str".into(),
        "Long" => "int".into(),
        other => other.to_lowercase(),
    })
}

/// A C type as the source spells it, without `const` and `*`.
fn spelled(c_type: &str) -> String {
    let words = c_type.split([' ', '*', '&']).filter_map(|word| match word {
        "" | "const" | "struct" | "enum" | "union" | "CYTHON_UNUSED" => None,
        "PY_LONG_LONG" => Some("long long".to_owned()),
        _ => Some(match ["__pyx_t_", "__pyx_obj_"].iter().find_map(|it| word.strip_prefix(it)) {
            Some(path) if path.starts_with(|c: char| c.is_ascii_digit()) => {
                without_scopes(path).into()
            }
            Some(complex) => complex.replace('_', " "),
            None => word.into(),
        }),
    });
    words.collect::<Vec<_>>().join(" ")
}
