//! Where a function keeps its variables, as its DWARF tells.

use std::ops::Range;

use gimli::{Expression, Operation};

use crate::data::dwarf::Catalog;
use crate::data::dwarf::Entry;
use crate::data::types::Spot;
use crate::debuginfo::Die;
use crate::debuginfo::SectionBytes;
use crate::model::TypeId;

/// DWARF's numbering of the general registers, as positions in the order of their encoding.
const REGISTERS: [usize; 16] = [0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15];

/// For some instructions, a register plus `addend` points to a value of a type.
pub struct Pointer {
    pub code: Range<u64>,
    pub register: usize,
    pub addend: i64,
    pub pointee: TypeId,
}

/// For some instructions, a variable or a piece of it lies in memory.
pub struct Local {
    pub code: Range<u64>,
    pub variable: Die,
    pub piece: Spot,
    /// The register that `offset` counts from, or else the frame address.
    pub register: Option<usize>,
    pub offset: i64,
}

/// The variables of a function and of the code inlined into it, outermost first.
#[derive(Default)]
pub struct Variables {
    pub pointers: Vec<Pointer>,
    pub locals: Vec<Local>,
}

/// The locations that say something about an address.
#[derive(Clone, Copy)]
enum Home {
    /// The variable's value is a register plus a number.
    Value(usize, i64),
    /// Its address is a register, or else the frame address, plus a number.
    Memory(Option<usize>, i64),
}

impl Variables {
    pub fn of(function: Die, catalog: &mut Catalog) -> Self {
        let mut variables = Self::default();
        let Some(entry) = catalog.index.entry(function) else { return variables };
        let frame_base = frame_base(function, &entry, catalog);
        let mut scopes = vec![(function, catalog.index.ranges(function, &entry))];
        while let Some((scope, code)) = scopes.pop() {
            for entry in catalog.index.children(scope) {
                let die = scope.beside(&entry);
                match entry.tag() {
                    gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine => {
                        scopes.push((die, catalog.index.ranges(die, &entry)));
                    }
                    gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                        for (code, expression) in locations(die, &entry, &code, catalog) {
                            variables.add(die, code, expression, frame_base, catalog);
                        }
                    }
                    _ => {}
                }
            }
        }
        variables.pointers.sort_by_key(|it| (it.addend != 0, catalog.types[it.pointee].size));
        variables
    }

    fn add<'a>(
        &mut self,
        variable: Die,
        code: Range<u64>,
        expression: Expression<SectionBytes<'a>>,
        frame_base: Option<Home>,
        catalog: &mut Catalog<'a>,
    ) {
        let ty = catalog.type_of(variable);
        let mut start = 0u64;
        for piece in operations(variable, expression, catalog).split_inclusive(is_piece) {
            let (operations, size) = match piece {
                [_, .., Operation::Piece { bit_offset: Some(_), .. }] => return,
                [operations @ .., Operation::Piece { size_in_bits, .. }] => {
                    (operations, size_in_bits / 8)
                }
                whole => (whole, catalog.types[ty].size),
            };
            let (piece, code) = (Spot { ty, offset: start, size }, code.clone());
            start = start.saturating_add(size);
            match home(operations, frame_base) {
                Some(Home::Value(register, addend)) => {
                    let pointer = |pointee| Pointer { code, register, addend, pointee };
                    self.pointers.extend(catalog.pointee(piece).map(pointer));
                }
                Some(Home::Memory(register, offset)) => {
                    // A struct that is passed by reference lies where a register points.
                    let is_whole_record =
                        size == catalog.types[ty].size && !catalog.types.members(ty).is_empty();
                    if let Some(register) = register
                        && is_whole_record
                    {
                        self.pointers.push(Pointer {
                            code: code.clone(),
                            register,
                            addend: offset,
                            pointee: ty,
                        });
                    }
                    self.locals.push(Local { code, variable, piece, register, offset });
                }
                None => {}
            }
        }
    }
}

/// A variable's location for each stretch of code. A single one holds throughout its scope.
fn locations<'a>(
    die: Die,
    entry: &Entry<'a>,
    scope: &[Range<u64>],
    catalog: &Catalog<'a>,
) -> Vec<(Range<u64>, Expression<SectionBytes<'a>>)> {
    let Some(location) = entry.attr_value(gimli::DW_AT_location) else { return Vec::new() };
    if let Some(expression) = location.exprloc_value() {
        return scope.iter().map(|code| (code.clone(), expression)).collect();
    }
    let Ok(Some(mut list)) = catalog.index.unit(die).attr_locations(location) else {
        return Vec::new();
    };
    let list = std::iter::from_fn(|| list.next().ok()?);
    list.map(|item| (item.range.begin..item.range.end, item.data)).collect()
}

fn frame_base(function: Die, entry: &Entry, catalog: &Catalog) -> Option<Home> {
    let expression = entry.attr_value(gimli::DW_AT_frame_base)?.exprloc_value()?;
    match home(&operations(function, expression, catalog), None)? {
        Home::Value(register, offset) => Some(Home::Memory(Some(register), offset)),
        memory => Some(memory),
    }
}

fn operations<'a>(
    die: Die,
    expression: Expression<SectionBytes<'a>>,
    catalog: &Catalog,
) -> Vec<Operation<SectionBytes<'a>>> {
    let operations = expression.operations(catalog.index.unit(die).encoding());
    operations.collect::<Result<_, _>>().unwrap_or_default()
}

fn is_piece(operation: &Operation<SectionBytes>) -> bool {
    matches!(operation, Operation::Piece { .. })
}

fn home(operations: &[Operation<SectionBytes>], frame_base: Option<Home>) -> Option<Home> {
    let general = |register: &gimli::Register| REGISTERS.get(usize::from(register.0)).copied();
    match (operations, frame_base) {
        ([Operation::Register { register }], _) => Some(Home::Value(general(register)?, 0)),
        ([Operation::RegisterOffset { register, offset, .. }, Operation::StackValue], _) => {
            Some(Home::Value(general(register)?, *offset))
        }
        ([Operation::RegisterOffset { register, offset, .. }], _) => {
            Some(Home::Memory(Some(general(register)?), *offset))
        }
        ([Operation::CallFrameCFA], _) => Some(Home::Memory(None, 0)),
        ([Operation::FrameOffset { offset }], Some(Home::Memory(register, base))) => {
            Some(Home::Memory(register, base.wrapping_add(*offset)))
        }
        _ => None,
    }
}
