//! One pass over a binary's DWARF: where its variables and functions are, and what things are called.
//!
//! A unit that cannot be read is left out, so that what it describes stays unresolved.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;
use gimli::{DwAt, DwTag, Operation, UnitOffset, UnitRef};

use crate::debuginfo::{Die, SectionBytes, Unit, Units};
use crate::paths::file_name;

pub type Entry<'a> = gimli::DebuggingInformationEntry<SectionBytes<'a>>;

/// Links followed in a row from one entry to another. It stops cycles.
pub const MAX_LINKS: usize = 64;

/// An entry that has a qualified name, or gives one to those inside it.
struct Scope<'a> {
    die: Die,
    parent: Option<usize>,
    name: Option<SectionBytes<'a>>,
    /// The declaration that this entry completes.
    origin: Option<Die>,
    kind: ScopeKind,
    /// Where the entries inside it end.
    end: UnitOffset,
}

#[derive(Clone, Copy, PartialEq)]
enum ScopeKind {
    DefinedType,
    DeclaredVariable,
    Function,
    Other,
}

/// The entries of a binary that are looked up by address or by name.
pub struct Entries<'a> {
    units: Units<'a>,
    /// In the order of their entries.
    scopes: Vec<Scope<'a>>,
    by_name: OnceCell<HashMap<String, Vec<usize>>>,
    /// Variables at a fixed address, in order of it.
    pub variables: Vec<(u64, Die)>,
    /// The pieces of functions' code, in order of address.
    code: Vec<(Range<u64>, Die)>,
}

impl<'a> Entries<'a> {
    pub fn new(units: Units<'a>) -> Self {
        let (scopes, by_name, variables, code) = Default::default();
        let index = Self { units, scopes, by_name, variables, code };
        let mut found = Found::default();
        for unit in index.units.iter() {
            index.scan(unit, &mut found).ok();
        }
        found.variables.sort_unstable();
        found.code.sort_unstable_by_key(|(range, die)| (range.start, *die));
        Self { scopes: found.scopes, variables: found.variables, code: found.code, ..index }
    }

    /// Whether there are types, which `-g1` and split DWARF leave out.
    pub fn has_types(&self) -> bool {
        self.scopes.iter().any(|scope| scope.kind == ScopeKind::DefinedType)
    }

    pub fn unit(&self, die: Die) -> UnitRef<'_, SectionBytes<'a>> {
        self.units.of(die).gimli()
    }

    pub fn entry(&self, die: Die) -> Option<Entry<'a>> {
        self.unit(die).unit.entry(die.offset).ok()
    }

    /// The entries directly inside one.
    pub fn children(&self, die: Die) -> Vec<Entry<'a>> {
        let read = || {
            let mut tree = self.unit(die).unit.entries_tree(Some(die.offset)).ok()?;
            let mut children = tree.root().ok()?.children();
            Some(std::iter::from_fn(|| Some(children.next().ok()??.entry().clone())).collect())
        };
        read().unwrap_or_default()
    }

    /// The entry that an attribute of `entry`, which is in the unit of `near`, refers to.
    pub fn link(&self, near: Die, entry: &Entry<'a>, name: DwAt) -> Option<Die> {
        self.units.of(near).follow(entry.attr_value(name)?)
    }

    /// The first answer from an entry or from the declarations that it completes.
    pub fn inherited<T>(&self, die: Die, ask: impl Fn(Die, &Entry<'a>) -> Option<T>) -> Option<T> {
        let with_entry = |die| Some((die, self.entry(die)?));
        std::iter::successors(with_entry(die), |(die, entry)| with_entry(self.origin(*die, entry)?))
            .take(MAX_LINKS)
            .find_map(|(die, entry)| ask(die, &entry))
    }

    /// The type of a variable, or the one that a function returns.
    pub fn type_of(&self, die: Die) -> Option<Die> {
        self.inherited(die, |die, entry| self.link(die, entry, gimli::DW_AT_type))
    }

    pub fn name(&self, near: Die, entry: &Entry<'a>) -> Option<String> {
        self.raw_name(near, entry).map(text)
    }

    /// A name with the namespaces, types and functions around it: `geometry::Point`.
    pub fn qualified_name(&self, die: Die) -> Option<String> {
        let innermost = self.declaration(self.scope(die)?);
        innermost.name?;
        let outer = |scope: &&Scope<'a>| Some(self.declaration(&self.scopes[scope.parent?]));
        let scopes = std::iter::successors(Some(innermost), outer).take(MAX_LINKS);
        let mut names: Vec<_> = scopes.filter_map(|scope| scope.name.map(text)).collect();
        names.reverse();
        Some(names.join("::"))
    }

    pub fn variable_name(&self, die: Die) -> Option<String> {
        self.inherited(die, |die, entry| self.name(die, entry))
    }

    /// The name of the function that declares a local variable, wherever it is inlined.
    pub fn owner_of(&self, variable: Die) -> Option<String> {
        let die = self.inherited(variable, |die, entry| self.raw_name(die, entry).map(|_| die))?;
        let before = self.scopes[..self.scopes.partition_point(|scope| scope.die < die)].last();
        let around = std::iter::successors(before, |scope| Some(&self.scopes[scope.parent?]));
        let mut functions =
            around.filter(|scope| scope.kind == ScopeKind::Function && scope.end > die.offset);
        self.qualified_name(functions.next()?.die)
    }

    /// The source files that were compiled.
    pub fn unit_names(&self) -> impl Iterator<Item = String> {
        self.units.iter().filter_map(|unit| unit.gimli().unit.name.map(text))
    }

    /// The name of the source file that was compiled into an entry's unit.
    pub fn unit_name(&self, die: Die) -> String {
        let path = self.unit(die).unit.name.map(text).unwrap_or_default();
        file_name(&path).to_owned()
    }

    /// The definitions of the types with this name, which may lack its outer namespaces.
    pub fn types_named(&self, name: &str) -> Vec<Die> {
        self.named(name, ScopeKind::DefinedType)
    }

    /// The `extern` declarations of the variable with this name.
    pub fn variables_declared(&self, name: &str) -> Vec<Die> {
        self.named(name, ScopeKind::DeclaredVariable)
    }

    pub fn function_at(&self, address: u64) -> Option<Die> {
        let after = self.code.partition_point(|(range, _)| range.start <= address);
        let (range, die) = self.code[..after].last()?;
        range.contains(&address).then_some(*die)
    }

    /// The code that an entry covers, less what the linker discarded.
    pub fn ranges(&self, near: Die, entry: &Entry<'a>) -> Vec<Range<u64>> {
        let Ok(mut ranges) = self.unit(near).die_ranges(entry) else { return Vec::new() };
        let ranges = std::iter::from_fn(|| ranges.next().ok()?).map(|range| range.begin..range.end);
        ranges.filter(|range| range.start > 1 && !range.is_empty()).collect()
    }

    fn named(&self, name: &str, kind: ScopeKind) -> Vec<Die> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::default();
            let scopes = self.scopes.iter().enumerate();
            for (position, scope) in scopes.filter(|(_, scope)| {
                matches!(scope.kind, ScopeKind::DefinedType | ScopeKind::DeclaredVariable)
            }) {
                let name = self.declaration(scope).name.map(text);
                name.into_iter().for_each(|name| by_name.entry(name).or_default().push(position));
            }
            by_name
        });
        let endings = name.match_indices("::").map(|(at, _)| &name[at + 2..]).chain([name]);
        let scopes = endings.filter_map(|ending| by_name.get(ending)).flatten();
        let scopes = scopes.map(|&position| &self.scopes[position]);
        let candidates: Vec<_> = scopes
            .filter(|scope| scope.kind == kind)
            .filter_map(|scope| Some((scope.die, self.qualified_name(scope.die)?)))
            .collect();
        let (is_exact, ending) = (candidates.iter().any(|c| c.1 == name), format!("::{name}"));
        let fits = |full: &str| if is_exact { full == name } else { full.ends_with(&ending) };
        candidates.into_iter().filter(|(_, full)| fits(full)).map(|(die, _)| die).collect()
    }

    fn scope(&self, die: Die) -> Option<&Scope<'a>> {
        let position = self.scopes.binary_search_by_key(&die, |scope| scope.die).ok()?;
        Some(&self.scopes[position])
    }

    fn declaration<'s>(&'s self, scope: &'s Scope<'a>) -> &'s Scope<'a> {
        let origins = std::iter::successors(Some(scope), |scope| self.scope(scope.origin?));
        origins.take(MAX_LINKS).last().unwrap_or(scope)
    }

    fn origin(&self, near: Die, entry: &Entry<'a>) -> Option<Die> {
        let links =
            [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification, gimli::DW_AT_signature];
        links.into_iter().find_map(|name| self.link(near, entry, name))
    }

    fn raw_name(&self, near: Die, entry: &Entry<'a>) -> Option<SectionBytes<'a>> {
        self.unit(near).attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()
    }

    fn scan(&self, unit: Unit<'_, 'a>, found: &mut Found<'a>) -> gimli::Result<()> {
        let mut entries = unit.gimli().unit.entries_raw(None)?;
        let mut open: Vec<(isize, usize)> = Vec::new();
        let mut entry = Entry::null();
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            while let Some((_, closed)) = open.pop_if(|(open_depth, _)| *open_depth >= depth) {
                found.scopes[closed].end = offset;
            }
            if !is_indexed(abbreviation) {
                entries.skip_attributes(abbreviation.attributes())?;
                continue;
            }
            entries.read_attributes(abbreviation.attributes(), &mut entry.attrs)?;
            (entry.tag, entry.offset) = (abbreviation.tag(), offset);
            let die = unit.die(offset);
            if let Some(kind) = self.note(die, &entry, found) {
                let (name, origin) = (self.raw_name(die, &entry), self.origin(die, &entry));
                let parent = open.last().map(|&(_, parent)| parent);
                open.push((depth, found.scopes.len()));
                found.scopes.push(Scope {
                    die,
                    parent,
                    name,
                    origin,
                    kind,
                    end: UnitOffset(usize::MAX),
                });
            }
        }
        Ok(())
    }

    /// Notes an entry's address. Returns its kind, unless it is a local variable.
    fn note(&self, die: Die, entry: &Entry<'a>, found: &mut Found<'a>) -> Option<ScopeKind> {
        let is_declaration = entry.has_attr(gimli::DW_AT_declaration);
        match entry.tag() {
            gimli::DW_TAG_variable | gimli::DW_TAG_member if is_declaration => {
                return Some(ScopeKind::DeclaredVariable);
            }
            gimli::DW_TAG_variable => match self.fixed_address(die, entry) {
                Some(address) => found.variables.push((address, die)),
                // With link-time optimisation, the entry that has the address refers to this one.
                None if !entry.has_attr(gimli::DW_AT_location) => {}
                None => return None,
            },
            gimli::DW_TAG_subprogram => {
                found.code.extend(self.ranges(die, entry).into_iter().map(|range| (range, die)));
                return Some(ScopeKind::Function);
            }
            tag if is_named_type(tag) && !is_declaration => return Some(ScopeKind::DefinedType),
            _ => {}
        }
        Some(ScopeKind::Other)
    }

    fn fixed_address(&self, die: Die, entry: &Entry<'a>) -> Option<u64> {
        let unit = self.unit(die);
        let expression = entry.attr_value(gimli::DW_AT_location)?.exprloc_value()?;
        let mut operations = expression.operations(unit.encoding());
        let address = match operations.next().ok()?? {
            Operation::Address { address } => address,
            Operation::AddressIndex { index } => unit.address(index).ok()?,
            _ => return None,
        };
        let address = match operations.next().ok()? {
            None => address,
            Some(Operation::PlusConstant { value }) if operations.next().ok()?.is_none() => {
                address.checked_add(value)?
            }
            Some(_) => return None,
        };
        (address != 0).then_some(address)
    }
}

#[derive(Default)]
struct Found<'a> {
    scopes: Vec<Scope<'a>>,
    variables: Vec<(u64, Die)>,
    code: Vec<(Range<u64>, Die)>,
}

fn is_indexed(abbreviation: &gimli::Abbreviation) -> bool {
    match abbreviation.tag() {
        gimli::DW_TAG_namespace | gimli::DW_TAG_subprogram | gimli::DW_TAG_variable => true,
        // Before DWARF 5 this declares a static member.
        gimli::DW_TAG_member => {
            abbreviation.attributes().iter().any(|spec| spec.name() == gimli::DW_AT_declaration)
        }
        tag => is_named_type(tag),
    }
}

fn is_named_type(tag: DwTag) -> bool {
    use gimli::{DW_TAG_base_type, DW_TAG_enumeration_type, DW_TAG_typedef};
    is_record(tag) || [DW_TAG_base_type, DW_TAG_enumeration_type, DW_TAG_typedef].contains(&tag)
}

pub fn is_record(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type
    )
}

fn text(bytes: SectionBytes) -> String {
    bytes.to_string_lossy().into_owned()
}
