//! Adding stacks one after another, where each mostly starts like the one before.

use crate::error::{Error, Result};
use crate::limits::MAX_STACK_DEPTH;
use crate::model::{FrameId, StackId, Stacks};

/// The last stack that was added, as the keys that a reader knows its frames by.
pub struct Trail<K>(Vec<(K, StackId)>);

impl<K> Default for Trail<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + PartialEq> Trail<K> {
    /// The stack of these keys, outermost first. Only those from the first that differs from last
    /// time are given to `frame` and looked up.
    #[inline]
    pub fn follow(
        &mut self,
        stacks: &mut Stacks,
        keys: impl IntoIterator<Item = K>,
        mut frame: impl FnMut(K) -> FrameId,
    ) -> StackId {
        let mut stack = StackId::ROOT;
        for (depth, key) in keys.into_iter().enumerate() {
            stack = match self.0.get(depth) {
                Some(&(last_key, last_stack)) if last_key == key => last_stack,
                _ => {
                    let child = stacks.child(stack, frame(key));
                    self.0.truncate(depth);
                    self.0.push((key, child));
                    child
                }
            };
        }
        stack
    }
}

/// Fails if a stack of this many frames is past the limit.
#[inline]
pub fn check_depth(frames: usize) -> Result<()> {
    if frames > MAX_STACK_DEPTH {
        return Err(Error::new(format!(
            "a stack is deeper than the limit of {MAX_STACK_DEPTH} frames"
        )));
    }
    Ok(())
}
