//! Changes to a profile's costs, each written once for every input and output.

mod align;
mod allocators;
mod compare;
mod evening;
mod events;
mod filter;
mod labels;
mod levels;
mod pools;
mod select;
mod sum;
mod translate;

pub use align::align_sources;
pub use allocators::drop_allocator_frames;
pub use compare::{compare, normalize};
pub use filter::filter;
pub use pools::pool_threads;
pub use select::Selection;
pub use sum::Sum;

use crate::error::Result;
use crate::model::{Profile, Stacks, Symbols};
use crate::views::take_stacks;

/// Lets `change` rewrite the stacks of a profile and of its base. A call graph becomes stacks first.
fn edit_stacks(
    profile: &mut Profile,
    mut change: impl FnMut(&mut Stacks, &mut Symbols) -> Result<()>,
) -> Result<()> {
    let mut sides = take_stacks(profile)?;
    for stacks in std::iter::once(&mut sides.current).chain(&mut sides.base) {
        change(stacks, &mut profile.symbols)?;
    }
    sides.put_into(profile);
    Ok(())
}
