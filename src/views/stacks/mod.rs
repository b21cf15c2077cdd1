//! From a call graph to stacks. `docs/stacks.md` states what is promised.
//!
//! A `reconstruction` has the `paths` of calls in each part of the graph. `balance` fixes the cost
//! on each call. `infer` then goes from callers to callees, and `divide`s what reaches a node among
//! its calls: by `evidence` where the cost is large, and by a blind `split` elsewhere. Recursion
//! takes the further steps in `cycle`. The base of a difference starts from what it can `carry_over`
//! from the other side. Last, `frames` adds lines to the paths, `certainty` judges the stacks, and
//! an `audit` tells how far their inclusive costs are off.

mod amounts;
mod audit;
mod balance;
mod carry_over;
mod certainty;
mod cycle;
mod divide;
mod evidence;
mod frames;
mod infer;
mod nesting;
mod pairing;
mod part_flow;
mod paths;
mod reconstruction;
mod self_costs;
mod source;
mod split;
mod take;

pub use self::source::{BodyStacks, Judged};
pub use self::take::{lacks_addresses, take_stacks};
