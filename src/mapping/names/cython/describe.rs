//! Giving each function in Cython's C its name and its declaration in the source.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::c_text::{CText, word_starting};
use super::declarations::Sources;
use super::fused::{Specialisation, Types, numbered};
use crate::demangle::cython::{Role, Scopes, Symbol, anonymous_name};
use crate::mapping::names::generated_c::{Definition, Marker, Spot, Unit, last_marker};
use crate::mapping::names::paths::file_stem;

/// Starts the name of the type that holds the variables of a generator or a closure.
const CLOSURE_TYPE: &str = ".__pyx_scope_struct_";

/// A function of the C that stands for something in the source.
struct Function<'a> {
    /// Its position among the definitions.
    index: usize,
    c_name: &'a str,
    text: &'a [u8],
    symbol: Symbol,
    declared: Option<Spot>,
    /// What the comment above it quotes, from the line of its declaration on.
    quoted: Vec<&'a [u8]>,
}

pub fn describe(unit: &mut Unit, text: &[u8]) {
    let (text, sources) = (CText::new(text), Sources::new(unit));
    let mut functions = functions(unit, &text);
    name_bodies(&mut functions);
    add_fused_types(&mut functions, &Types::new(&text, &unit.definitions));
    let classes = class_declarations(&functions, unit, &sources);
    let moved = move_below_decorators(&mut functions, &sources);
    declare_slots(&mut functions, &classes);

    let described: Vec<_> =
        functions.into_iter().map(|it| (it.index, it.symbol.name, it.declared)).collect();
    for (index, name, declared) in described {
        let definition = &mut unit.definitions[index];
        (definition.name, definition.declared) = (Some(name), declared);
    }
    // The code that enters and leaves a function follows its declaration.
    for (index, from, to) in moved {
        let lines = &unit.definitions[index].lines;
        let first = unit.markers.partition_point(|marker| marker.at < lines.start);
        let inside = unit.markers[first..].iter_mut().take_while(|marker| marker.at < lines.end);
        inside.filter(|marker| marker.spot == Some(from)).for_each(|marker| marker.spot = Some(to));
    }
}

fn functions<'a>(unit: &'a Unit, text: &CText<'a>) -> Vec<Function<'a>> {
    let mut scopes = Scopes::default();
    unit.definitions.iter().for_each(|definition| scopes.learn(&definition.symbol));
    let function = |(index, definition): (usize, &'a Definition)| {
        let comment = last_marker(&unit.markers, definition.lines.start);
        let quoted = || comment.iter().flat_map(|it| text.quoted(it.at)).collect::<Vec<_>>();
        let mut symbol = scopes
            .parse(&definition.symbol)
            .or_else(|| public(unit, definition, comment?, text))?;
        let declared = match symbol.role {
            Role::Slot(_) => None,
            Role::TopLevel => {
                symbol.name.clone_from(&unit.module);
                main_file(unit).map(|file| Spot { file, line: 0 })
            }
            // It has the comment of the function whose default arguments it returns.
            _ if symbol.name.ends_with(".__defaults__") => None,
            _ => comment?.spot,
        };
        let (c_name, text) = (&*definition.symbol, text.of(definition));
        Some(Function { index, c_name, text, symbol, declared, quoted: quoted() })
    };
    unit.definitions.iter().enumerate().filter_map(function).collect()
}

/// A `cdef public` function, which has its own name in C.
fn public(unit: &Unit, definition: &Definition, comment: &Marker, text: &CText) -> Option<Symbol> {
    if definition.is_static {
        return None;
    }
    let line = text.quoted(comment.at).next()?;
    let is_declared =
        line.starts_with(b"cdef ") && line.contains_str(format!("{}(", definition.symbol));
    let name = format!("{}.{}", unit.module, definition.symbol);
    let (counter, specialisation) = Default::default();
    is_declared.then_some(Symbol { name, role: Role::Cdef, counter, specialisation })
}

/// The module's own source, as opposed to what it includes or cimports.
fn main_file(unit: &Unit) -> Option<u32> {
    let name = unit.module.rsplit('.').next()?;
    let is_main = |file: &String| {
        (file.ends_with(".pyx") || file.ends_with(".py"))
            && [name, "__init__"].contains(&file_stem(file))
    };
    unit.files.iter().position(is_main).map(|file| file as u32)
}

/// A body's symbol may lack its name, its scope or its specialisation. Whatever calls it has them.
fn name_bodies(functions: &mut [Function]) {
    let positions: HashMap<_, _> =
        functions.iter().zip(0..).map(|(it, at)| (it.c_name, at)).collect();
    for at in 0..functions.len() {
        match functions[at].symbol.role {
            Role::Wrapper => {
                let Some(body) = called_body(functions[at].text).and_then(|it| positions.get(it))
                else {
                    continue;
                };
                let Ok([wrapper, body]) = functions.get_disjoint_mut([at, *body]) else { continue };
                if body.symbol.name.ends_with("<lambda>") {
                    wrapper.symbol.name = anonymous_name(&wrapper.symbol.name);
                }
                body.symbol.name.clone_from(&wrapper.symbol.name);
                body.symbol.specialisation.clone_from(&wrapper.symbol.specialisation);
            }
            // It directly follows the function that starts it.
            Role::Generator if at > 0 => {
                functions[at].symbol.name = functions[at - 1].symbol.name.clone()
            }
            _ => {}
        }
    }
}

/// The function that a wrapper passes its arguments to.
fn called_body(wrapper: &[u8]) -> Option<&str> {
    let mut statements = wrapper.lines().map(<[u8]>::trim_ascii_start);
    statements.find_map(|statement| {
        let call = statement.strip_prefix(b"__pyx_r = ").unwrap_or(statement);
        let starts = ["__pyx_pf_", "__pyx_Upf_", "__pyx_lambda_funcdef_", "__pyx_Ulambda_funcdef_"];
        word_starting(call, starts.iter().find(|start| call.starts_with_str(start))?)
    })
}

/// Makes `total (int)` of each specialisation, and `total [dispatch]` of what chooses among them.
fn add_fused_types(functions: &mut [Function], types: &Types) {
    let mut families = HashMap::<_, HashMap<_, Specialisation>>::default();
    for function in functions.iter().filter(|it| !it.symbol.specialisation.is_empty()) {
        let Symbol { name, role, specialisation, .. } = &function.symbol;
        let code =
            families.entry(name.clone()).or_default().entry(specialisation.clone()).or_default();
        match role {
            Role::Wrapper => code.wrapper = function.text,
            // The C side of a `cpdef` has the code, and comes first.
            _ if code.body.is_empty() => code.body = function.text,
            _ => {}
        }
    }
    let mut suffixes = HashMap::default();
    for (name, siblings) in &families {
        let (numbers, code): (Vec<_>, Vec<_>) = siblings.iter().unzip();
        let types = types.of(&code);
        for (at, number) in numbers.into_iter().enumerate() {
            let suffix = match &types {
                Some(types) => format!(" ({})", types[at]),
                None => numbered(number),
            };
            suffixes.insert((name.clone(), number.clone()), suffix);
        }
    }
    for Function { symbol, text, .. } in functions.iter_mut() {
        if !families.contains_key(&symbol.name) {
            continue;
        }
        if symbol.specialisation.is_empty() && text.contains_str("__pyx_v_signatures") {
            symbol.name += " [dispatch]";
        } else if let Some(suffix) =
            suffixes.get(&(symbol.name.clone(), symbol.specialisation.clone()))
        {
            symbol.name += suffix;
        }
    }
}

/// Returns the index of each definition that has moved, with its old and its new declaration.
fn move_below_decorators(
    functions: &mut [Function],
    sources: &Sources,
) -> Vec<(usize, Spot, Spot)> {
    let mut moved = Vec::new();
    // A lambda among the arguments of a decorator is where Cython says.
    for function in functions.iter_mut().filter(|it| !it.symbol.name.ends_with('>')) {
        let Some(old) = function.declared else { continue };
        if let Some(new) = sources.below_decorators(old, &function.quoted) {
            function.declared = Some(new);
            moved.push((function.index, old, new));
        }
    }
    moved
}

/// The declaration of each class that has slots. The C has none, but any code of the class's file
/// shows whether that file is still as it was.
fn class_declarations(
    functions: &[Function],
    unit: &Unit,
    sources: &Sources,
) -> HashMap<String, Spot> {
    let mut first_methods = HashMap::default();
    for function in functions {
        let class = function.symbol.name.rsplit_once('.').map(|(class, _)| class);
        if let (Some(class), Some(spot), Some(&quoted)) =
            (class, function.declared, function.quoted.first())
            && spot.line > 0
            && !unit.files[spot.file as usize].ends_with(".pxd")
        {
            first_methods.entry(class).or_insert((spot, quoted));
        }
    }
    let slots = functions.iter().filter(|it| matches!(it.symbol.role, Role::Slot(_)));
    let declaration = |slot: &Function| {
        let class = &*slot.symbol.name;
        let &(method, quoted) = first_methods.get(class)?;
        Some((class.to_owned(), sources.class(class.rsplit('.').next()?, method, quoted)?))
    };
    slots.filter_map(declaration).collect()
}

/// A slot belongs to its class, its property, or the function whose variables its type holds.
fn declare_slots(functions: &mut [Function], classes: &HashMap<String, Spot>) {
    let mut declarations = HashMap::default();
    let mut closure_owners = HashMap::default();
    let scopes = Scopes::default();
    for function in functions.iter().filter(|it| matches!(it.symbol.role, Role::Cdef | Role::Def)) {
        declarations.entry(function.symbol.name.clone()).or_insert(function.declared);
        let closure = allocated_closure(function.text).and_then(|slot| scopes.parse(slot));
        if let Some(closure) = closure {
            closure_owners.insert(closure.name, (function.symbol.name.clone(), function.declared));
        }
    }
    for Function { symbol, declared, .. } in functions.iter_mut() {
        let Role::Slot(slot) = &symbol.role else { continue };
        let accessor =
            |name| declarations.get(&format!("{}.{name}", symbol.name)).copied().flatten();
        match &**slot {
            "getprop" => *declared = accessor("__get__"),
            "setprop" => *declared = accessor("__set__"),
            _ if symbol.name.contains(CLOSURE_TYPE) => {
                if let Some(owner) = closure_owners.get(&symbol.name) {
                    (symbol.name, *declared) = owner.clone();
                }
            }
            _ => *declared = classes.get(&symbol.name).copied(),
        }
    }
}

/// The slot with which a function makes the object that holds its variables.
fn allocated_closure(function: &[u8]) -> Option<&str> {
    let line = function[function.find("__pyx_cur_scope = (struct ")?..].lines().next()?;
    word_starting(line, "__pyx_tp_").or_else(|| word_starting(line, "__pyx_Utp_"))
}
