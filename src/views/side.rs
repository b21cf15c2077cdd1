//! What views have in common: a value for each side of a difference, and caveats.

use std::cell::OnceCell;

use crate::error::Result;
use crate::model::Remarks;

/// Something of a profile and, if that is a difference, the same of its base.
#[derive(Clone, Copy, Debug)]
pub struct Sides<T> {
    /// Of the profile itself.
    pub current: T,
    /// Of what it is measured against.
    pub base: Option<T>,
}

impl<T> Sides<T> {
    pub(crate) fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> Sides<U> {
        Sides { current: change(&self.current), base: self.base.as_ref().map(change) }
    }

    /// The profile's, and then the base's.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.current).chain(&self.base)
    }
}

/// A view, with the caveats that come from how it was derived.
pub struct Derived<T> {
    pub value: T,
    pub remarks: Remarks,
}

impl<T> Derived<T> {
    pub fn exact(value: T) -> Self {
        Self { value, remarks: Remarks::default() }
    }

    /// The value, for deriving another view that then has these caveats too.
    pub fn used_for(&self, remarks: &mut Remarks) -> &T {
        remarks.append(self.remarks.clone());
        &self.value
    }
}

/// The value in a cell, which `derive` fills the first time.
pub fn cached<T>(cell: &OnceCell<T>, derive: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => derive().map(|value| cell.get_or_init(|| value)),
    }
}
