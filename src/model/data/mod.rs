//! The layouts and accesses behind a data profile.

/// What `--to cachelines` reports. It refers to no symbol table.
#[derive(Clone, Debug, Default)]
pub struct DataProfile {}

impl DataProfile {
    /// Adds another profile's accesses. Its event `i` is this profile's event `columns[i]`.
    pub fn absorb(&mut self, _other: Self, _columns: &[usize]) -> crate::error::Result<()> {
        Ok(())
    }
}
