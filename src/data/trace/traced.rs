//! One step of a memory trace.

/// What happened at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Execute,
    Load,
    Store,
    /// A load and a store.
    Modify,
}

/// An instruction that ran, or an access that the last one made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traced {
    pub action: Action,
    pub address: u64,
    pub size: u32,
}
