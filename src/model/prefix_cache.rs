//! Adding stacks one after another, where each mostly starts like the one before.

use crate::error::{ErrorKind, Result};
use crate::limits::MAX_STACK_DEPTH;
use crate::model::StackId;

/// The last stack that was added, outermost first, as the keys that a reader knows frames by.
/// The default `S` is the stack with no frames.
pub(crate) struct PrefixCache<K, S = StackId> {
    keys: Vec<K>,
    stacks: Vec<S>,
}

impl<K, S> Default for PrefixCache<K, S> {
    fn default() -> Self {
        Self { keys: Vec::new(), stacks: Vec::new() }
    }
}

impl<K: Copy + PartialEq, S: Copy + Default> PrefixCache<K, S> {
    /// The stack of these keys, which are innermost first. From the outermost key that differs
    /// from last time, `extend` is given a stack and the position of the key to add to it.
    #[inline]
    pub fn follow(
        &mut self,
        keys: &[K],
        mut extend: impl FnMut(S, usize) -> Result<S>,
    ) -> Result<S> {
        check_depth(keys.len())?;
        let shared =
            keys.iter().rev().zip(&self.keys).take_while(|(new, last)| new == last).count();
        self.keys.truncate(shared);
        self.stacks.truncate(shared);
        let mut stack = self.stacks.last().copied().unwrap_or_default();
        for position in (0..keys.len() - shared).rev() {
            stack = extend(stack, position)?;
            self.keys.push(keys[position]);
            self.stacks.push(stack);
        }
        Ok(stack)
    }
}

/// Fails if a stack of this many frames is past the limit.
#[inline]
pub fn check_depth(frames: usize) -> Result<()> {
    if frames > MAX_STACK_DEPTH {
        return Err(ErrorKind::TooLarge
            .because(format!("a stack is deeper than the limit of {MAX_STACK_DEPTH} frames")));
    }
    Ok(())
}
