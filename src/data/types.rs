//! The way from an offset in a type to a field.

use crate::model::{Member, Shape, TypeId, Types};

/// Levels of members and elements that a path goes down.
const MAX_PATH_DEPTH: usize = 64;

/// The last name in the path of bytes that belong to no member.
const PADDING: &str = "[no member]";

impl Member {
    pub const UNBOUNDED: u64 = u64::MAX;

    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// The part of `spot` that lies in this member, if any does.
    fn clip(&self, spot: Spot) -> Option<Spot> {
        let start = spot.offset.max(self.offset);
        let end = spot.offset.saturating_add(spot.size).min(self.end());
        (start < end).then(|| Spot { ty: self.ty, offset: start - self.offset, size: end - start })
    }
}

/// Some bytes of a value. With a size of 0 it stands for the value, and for no field of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub ty: TypeId,
    pub offset: u64,
    pub size: u64,
}

/// One level down from a value to a part of it.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub outer: Spot,
    /// None for an element of an array.
    pub member: Option<&'a Member>,
    pub inner: Spot,
}

/// One name on the way from an object to a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathStep<'a> {
    /// Several for members that the bytes cannot tell apart.
    pub names: Vec<&'a str>,
    /// The number of indices that follow.
    pub dimensions: usize,
}

impl<'a> PathStep<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { names: vec![name], dimensions: 0 }
    }
}

impl Types {
    /// The type inside all levels of an array, and the number of those levels.
    pub fn element(&self, mut ty: TypeId) -> (TypeId, usize) {
        let mut levels = 0;
        while let Shape::Array(element) = self[ty].shape {
            (ty, levels) = (element, levels + 1);
        }
        (ty, levels)
    }

    /// Whether a value may be longer than its type, because it ends in a flexible array.
    pub fn is_open_ended(&self, ty: TypeId) -> bool {
        self.members(ty).last().is_some_and(|member| member.size == Member::UNBOUNDED)
    }

    /// The members that hold some of a spot, each with its share.
    pub fn members_at(&self, spot: Spot) -> impl Iterator<Item = (&Member, Spot)> {
        self.members(spot.ty).iter().filter_map(move |member| {
            let inner = member.clip(spot)?;
            let is_hollow = matches!(&self[member.ty].shape, Shape::Record(parts)
                if parts.iter().all(|part| part.clip(inner).is_none()));
            (!is_hollow).then_some((member, inner))
        })
    }

    /// Goes down for as long as one part holds the whole spot.
    pub fn walk(&self, spot: Spot) -> impl Iterator<Item = Step<'_>> {
        std::iter::successors(self.step(spot), |step| self.step(step.inner)).take(MAX_PATH_DEPTH)
    }

    /// Where [`Self::walk`] ends.
    pub fn innermost(&self, spot: Spot) -> Spot {
        self.walk(spot).last().map_or(spot, |step| step.inner)
    }

    /// Whether a spot lies in a record, and in none of its members.
    pub fn is_padding(&self, spot: Spot) -> bool {
        let last = self.innermost(spot);
        last.size > 0 && !self.members(last.ty).is_empty() && self.members_at(last).next().is_none()
    }

    /// The same spot in the first element of every array on the way to it.
    pub fn fold(&self, spot: Spot) -> Spot {
        let (mut start, mut folded) = (0, spot);
        for Step { outer, member, inner } in self.walk(spot) {
            start += member.map_or(0, |member| member.offset);
            let size = if inner.size == 0 { outer.size } else { inner.size };
            folded = Spot { offset: start + inner.offset, size, ..spot };
        }
        folded
    }

    /// The names on the way from an object to a spot in it: `g_cfg`, `pts[]`, `y`.
    pub fn path<'a>(&'a self, object: &'a str, spot: Spot) -> Vec<PathStep<'a>> {
        let mut path = vec![PathStep::named(object)];
        for step in self.walk(spot) {
            match step.member {
                Some(member) => path.push(PathStep::named(&member.name)),
                None => path.last_mut().expect("the object is in the path").dimensions += 1,
            }
        }
        let together = self.members_at(self.innermost(spot)).map(|(member, _)| &*member.name);
        let names: Vec<_> = together.collect();
        if self.is_padding(spot) {
            path.push(PathStep::named(PADDING));
        } else if !names.is_empty() {
            path.push(PathStep { names, dimensions: 0 });
        }
        path
    }

    #[inline]
    fn step(&self, outer: Spot) -> Option<Step<'_>> {
        match self[outer.ty].shape {
            _ if outer.size == 0 => None,
            Shape::Scalar => None,
            Shape::Array(element) => {
                let inner = self.in_element(element, outer.offset, outer.size)?;
                Some(Step { outer, member: None, inner })
            }
            Shape::Record(_) => {
                let mut members = self.members_at(outer);
                let (member, inner) = members.next()?;
                members.next().is_none().then_some(Step { outer, member: Some(member), inner })
            }
        }
    }

    /// Some bytes of a run of values, as a spot in one of them.
    #[inline]
    pub fn in_element(&self, ty: TypeId, offset: u64, size: u64) -> Option<Spot> {
        let offset = offset.checked_rem(self[ty].size)?;
        let spans_several = size > self[ty].size - offset;
        Some(Spot { ty, offset, size: if spans_several { 0 } else { size } })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::Type;

    /// `struct { int tag; struct { int x, y; } pts[4]; /* a hole of 4 */ long last; }`
    fn shape() -> (Types, TypeId) {
        let mut types = Types::default();
        let mut add =
            |size, shape| types.add(Type { name: String::new(), size, alignment: 0, shape });
        let member = |name: &str, ty, offset, size| Member {
            name: name.into(),
            type_name: String::new(),
            ty,
            offset,
            size,
            bits: None,
            alignment: 0,
        };
        let (int, long) = (add(4, Shape::Scalar), add(8, Shape::Scalar));
        let point = add(8, Shape::Record(vec![member("x", int, 0, 4), member("y", int, 4, 4)]));
        let points = add(32, Shape::Array(point));
        let members = vec![
            member("tag", int, 0, 4),
            member("pts", points, 4, 32),
            member("last", long, 40, 8),
        ];
        let ty = add(48, Shape::Record(members));
        (types, ty)
    }

    #[test]
    fn a_path_claims_no_more_than_the_bytes_tell() {
        let (types, ty) = shape();
        let spell = |step: &PathStep| step.names.join("|") + &"[]".repeat(step.dimensions);
        let path = |offset, size| {
            let steps = types.path("s", Spot { ty, offset, size });
            steps.iter().map(spell).collect::<Vec<_>>().join(";")
        };
        assert_eq!(path(24, 4), "s;pts[];y");
        assert_eq!(path(12, 8), "s;pts[];x|y");
        assert_eq!(path(8, 8), "s;pts[]");
        assert_eq!(path(0, 8), "s;tag|pts");
        assert_eq!(path(36, 4), "s;[no member]");
        assert_eq!(path(0, 0), "s");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn folding_keeps_the_path(offset in 0..64u64, size in 0..40u64) {
            let (types, ty) = shape();
            let spot = Spot { ty, offset, size };
            prop_assert_eq!(types.path("s", types.fold(spot)), types.path("s", spot));
        }
    }
}
