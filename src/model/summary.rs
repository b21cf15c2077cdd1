//! Costs by function: the view behind tables.

use super::{Cost, FunctionId};

/// What one function costs, with a value for every event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionCosts {
    pub function: FunctionId,
    /// Spent in the function itself.
    pub own: Vec<Cost>,
    /// Spent while the function was on the stack, however many times.
    pub inclusive: Vec<Cost>,
    /// How often it was called, where that was measured.
    pub calls: Option<u64>,
    /// It only ever ran inlined.
    pub inlined: bool,
}

/// What the calls from one function to another cost, with a value for every event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeCosts {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub inclusive: Vec<Cost>,
    pub calls: Option<u64>,
}

/// A profile by function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub totals: Vec<Cost>,
    pub functions: Vec<FunctionCosts>,
    /// Empty unless they were asked for.
    pub edges: Vec<EdgeCosts>,
}
