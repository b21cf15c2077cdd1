//! What the user's source calls the functions, variables and types of a run.

use std::sync::Arc;

use foldhash::HashMap;

use super::nim_types::NimTypes;
use super::program::{Program, Root};
use super::resolver::Resolver;
use super::target::{Access, ModuleId, Target};
use crate::debuginfo::Die;
use crate::demangle::{nim, readable};
use crate::error::Result;
use crate::mapping;
use crate::model::{Function, Remarks, Symbols, Types};
use crate::options::MapOptions;

/// An instruction, and what the input calls its function.
type Code<'a> = (Option<(ModuleId, u64)>, &'a str);

pub struct SourceNames<'a> {
    functions: HashMap<Code<'a>, Arc<str>>,
    /// The function that declares each local variable.
    owners: HashMap<(ModuleId, Die), String>,
    nim_types: NimTypes,
    is_raw: bool,
}

impl<'a> SourceNames<'a> {
    pub fn find(
        resolver: &Resolver,
        accesses: &[Access<'a>],
        options: &MapOptions,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let (mut accessing, mut declaring) = (Symbols::default(), Symbols::default());
        let (mut functions, mut owners) = (HashMap::default(), HashMap::default());
        let path = |module: ModuleId| resolver[module].binary.path().to_string_lossy();
        for access in accesses {
            functions.entry((access.instruction, access.function)).or_insert_with(|| {
                let Some((module, address)) = access.instruction else {
                    let object = accessing.object("");
                    return accessing.function(object, access.function);
                };
                let symbol = resolver[module].binary.functions().at(address).map(|it| it.name);
                let object = accessing.object(&*path(module));
                accessing.function(object, symbol.unwrap_or(access.function.as_bytes()))
            });
            if let Target::Typed(module, place) = access.target
                && let (Root::Local(die), Some(program)) = (place.root, resolver[module].loaded())
            {
                owners.entry((module, die)).or_insert_with(|| {
                    let index = &program.catalog.index;
                    let symbol = declaring.text(index.owner_of(die)?);
                    let object = declaring.object(&*path(module));
                    let file = declaring.text(index.unit_name(die));
                    Some(declaring.add_function(Function::new(object, symbol, file)))
                });
            }
        }

        let mut nim_types = NimTypes::default();
        let (of_accessing, of_declaring);
        if options.raw {
            let text = |it: &Function| readable(accessing.texts[it.symbol].as_bytes()).into();
            of_accessing = accessing.functions.map(text);
            of_declaring = declaring.functions.map(|it| declaring.texts[it.symbol].to_owned());
        } else {
            let named = mapping::names::of_functions(&[&accessing, &declaring], options, remarks)?;
            of_accessing = named[0].iter().map(|name| Arc::from(&*name.text)).collect();
            of_declaring = named[1].iter().map(|name| name.unqualified.clone()).collect();
            let programs = resolver.modules.iter().filter_map(|module| module.loaded());
            for program in programs.filter(|program| has_nim(program)) {
                nim_types.add(&program.catalog.types);
            }
        }
        let owner = |(local, id): (_, Option<_>)| Some((local, String::clone(&of_declaring[id?])));
        let function = |(code, id)| (code, Arc::clone(&of_accessing[id]));
        Ok(Self {
            functions: functions.into_iter().map(function).collect(),
            owners: owners.into_iter().filter_map(owner).collect(),
            nim_types,
            is_raw: options.raw,
        })
    }

    /// The function that makes one of the accesses.
    pub fn function(&self, access: &Access<'a>) -> &Arc<str> {
        &self.functions[&(access.instruction, access.function)]
    }

    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.values().map(|name| &**name)
    }

    /// What a root is called, and what tells it from others of that name, such as its file.
    pub fn root(&self, module: ModuleId, program: &Program, root: Root) -> (String, String) {
        let (index, types) = (&program.catalog.index, &program.catalog.types);
        let is_nim = |file: &str| !self.is_raw && nim::is_generated_file(file);
        let of_type = |kind: &str, name: &str| {
            (format!("{kind}:{}", self.nim_types.spell(name)), self.nim_types.hash(name).into())
        };
        match root {
            Root::Global(address) => {
                let (name, file) = program.global_name(address);
                let in_nim = if is_nim(&file) { nim::global_name(&name) } else { None };
                (in_nim.unwrap_or(name), file)
            }
            Root::Local(die) => {
                let file = index.unit_name(die);
                let name = index.variable_name(die).unwrap_or_else(|| "[unnamed]".to_owned());
                let name = if is_nim(&file) { nim::local_name(&name) } else { name };
                match self.owners.get(&(module, die)) {
                    Some(owner) => (format!("stack:{owner}::{name}"), file),
                    None => (format!("stack:{name}"), file),
                }
            }
            Root::Pointee(ty) => of_type("type", &types[ty].name),
            Root::Block(ty) => of_type("heap", &types[ty].name),
        }
    }

    /// A member's name, which for a base class is that of its type.
    pub fn member(&self, name: &str) -> String {
        if self.nim_types.hash(name).is_empty() { name.into() } else { self.nim_types.spell(name) }
    }

    /// Respells types, after which two that were distinct may look alike.
    pub fn respell(&self, types: &mut Types) {
        types.rename(|name| self.nim_types.spell(name));
    }
}

fn has_nim(program: &Program) -> bool {
    program.catalog.index.unit_names().any(|name| nim::is_generated_file(&name))
}
