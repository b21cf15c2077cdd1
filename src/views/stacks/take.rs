//! Turning a profile's bodies into stacks, for a step that changes them.

use super::frames::{Detail, MAX_EXACT_SITES};
use super::source::BodyStacks;
use crate::error::Result;
use crate::model::{
    Address, Body, Caveat, Frame, FrameId, IdVec, Profile, Remarks, StackId, Stacks, Symbols,
};
use crate::views::side::{Derived, Sides};

/// Reconstructed stacks, and for each whether it may never have happened.
type Inferred = Derived<(Stacks, IdVec<StackId, bool>)>;

/// Takes the stacks out of a profile, for a step that changes them and then puts them back.
/// A call graph is reconstructed, which the profile's caveats then say.
pub fn take_stacks(profile: &mut Profile) -> Result<Sides<Stacks>> {
    let Sides { current, base } = BodyStacks::of(profile);
    let (inferred, inferred_base) =
        (infer(&current)?, base.as_ref().map(infer).transpose()?.flatten());
    drop((current, base));
    inferred.iter().for_each(|it| profile.remarks.append(it.remarks.clone()));
    inferred_base.iter().for_each(|it| profile.remarks.append_of_base(&it.remarks));
    let symbols = &mut profile.symbols;
    Ok(Sides {
        current: into_stacks(std::mem::take(&mut profile.body), inferred, symbols),
        base: profile.base.take().map(|body| into_stacks(body, inferred_base, symbols)),
    })
}

impl Sides<Stacks> {
    pub(crate) fn put_into(self, profile: &mut Profile) {
        (profile.body, profile.base) = (Body::Stacks(self.current), self.base.map(Body::Stacks));
    }
}

fn infer(source: &BodyStacks) -> Result<Option<Inferred>> {
    let Derived { value, remarks } = source.in_detail(Detail::finest)?;
    Ok(value
        .is_uncertain
        .map(|is_uncertain| Derived { value: (value.stacks.into_owned(), is_uncertain), remarks }))
}

/// With the graph gone, the frames have to say what is known of inferred stacks.
fn into_stacks(body: Body, inferred: Option<Inferred>, symbols: &mut Symbols) -> Stacks {
    let Some(Derived { value: (mut stacks, is_uncertain), remarks }) = inferred else {
        return match body {
            Body::Stacks(stacks) => stacks,
            Body::Graph(graph) => graph.exact_stacks.unwrap_or_default(),
        };
    };
    let has_addresses = !lacks_addresses(&remarks);
    let mut versions = IdVec::<FrameId, _>::filled([None; 2], symbols.frames.len());
    stacks.replace_items(|stack, id| {
        *versions[id][usize::from(is_uncertain[stack])].get_or_insert_with(|| {
            let frame = symbols.frames[id];
            let address = if has_addresses { frame.address } else { Address::Unknown };
            symbols.frame(Frame { address, is_uncertain: is_uncertain[stack], ..frame })
        })
    });
    stacks
}

/// Whether each frame of stacks with these caveats stands for all the instructions of its line.
pub fn lacks_addresses(remarks: &Remarks) -> bool {
    let dropped = Caveat::AddressesDropped(MAX_EXACT_SITES);
    remarks.has(&dropped) || remarks.has(&Caveat::OfBase(Box::new(dropped)))
}
