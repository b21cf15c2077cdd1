//! What is known about the number in a register.

use crate::model::TypeId;

/// What a [`Value`] is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Zero: the value is a number, or a pointer of which nothing is known.
    Number,
    /// The binary's own address 0, wherever that was loaded.
    Binary,
    /// The function's canonical frame address.
    Frame,
    /// The start of some value of this type.
    Pointee(TypeId),
    /// What a pointer from a union points to: one of a list of types, given by its position.
    OneOf(usize),
}

/// Names an unknown number by where it first appeared: an instruction and a register.
pub type Term = (u32, u8);

/// `base + offset + stride * x`, for an unknown integer `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub base: Base,
    pub offset: i64,
    pub stride: i64,
    /// Values with the same term have the same `x`.
    pub term: Option<Term>,
}

impl Value {
    pub const UNKNOWN: Self = Self { base: Base::Number, offset: 0, stride: 1, term: None };

    pub const fn at(base: Base, offset: i64) -> Self {
        Self { base, offset, stride: 0, term: None }
    }

    pub const fn number(number: i64) -> Self {
        Self::at(Base::Number, number)
    }

    /// Some multiple of `stride`.
    pub fn multiple_of(stride: i64) -> Self {
        Self { stride, ..Self::UNKNOWN }
    }

    /// The offset from the frame address, if this is one certain place in the frame.
    pub fn frame_slot(self) -> Option<i64> {
        (self.base == Base::Frame && self.stride == 0).then_some(self.offset)
    }

    /// Gives `x` a name unless it has one.
    pub fn named(self, term: Term) -> Self {
        Self { term: self.term.or((self.stride != 0).then_some(term)), ..self }
    }

    pub fn shifted(self, by: i64) -> Self {
        Self { offset: self.offset.wrapping_add(by), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        let (left, right) = match (self.base, other.base) {
            (Base::Number, Base::Number) => (self, other),
            (Base::Number, _) => (other, self.as_index()),
            (_, Base::Number) => (self, other.as_index()),
            _ => return Self::UNKNOWN,
        };
        let (stride, term) = match (left.stride, right.stride) {
            (0, stride) => (stride, right.term),
            (stride, 0) => (stride, left.term),
            (one, other) if left.term.is_some() && left.term == right.term => {
                (one.wrapping_add(other), left.term)
            }
            (one, other) => (gcd(one, other), None),
        };
        Self { stride, term, ..left.shifted(right.offset) }
    }

    pub fn times(self, factor: i64) -> Self {
        match self.base {
            _ if factor == 1 => self,
            Base::Number => Self {
                offset: self.offset.wrapping_mul(factor),
                stride: self.stride.wrapping_mul(factor),
                ..self
            },
            _ => Self::multiple_of(factor),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        if other.base == Base::Number { self.plus(other.times(-1)) } else { Self::UNKNOWN }
    }

    /// What holds where two branches meet. Pointers to two places say nothing about either,
    /// unless they are whole values apart, each `pointee_size` long.
    pub fn either(self, other: Self, pointee_size: impl Fn(TypeId) -> u64) -> Self {
        let apart = other.offset.wrapping_sub(self.offset).unsigned_abs();
        let is_same_field = match self.base {
            Base::Number => true,
            Base::Pointee(ty) => apart.is_multiple_of(pointee_size(ty)),
            Base::Binary | Base::Frame | Base::OneOf(_) => apart == 0,
        };
        if self.base == other.base && !is_same_field { Self::UNKNOWN } else { self.or_later(other) }
    }

    /// What holds in a loop that starts with this value and comes round with `later`.
    pub fn or_later(self, later: Self) -> Self {
        const NULL: Value = Value::number(0);
        match (self, later) {
            _ if self == later => self,
            (NULL, pointer) | (pointer, NULL) if pointer.base != Base::Number => pointer,
            _ if self.base != later.base => Self::UNKNOWN,
            _ => {
                let step = later.offset.wrapping_sub(self.offset);
                Self { stride: gcd(gcd(self.stride, later.stride), step), term: None, ..self }
            }
        }
    }

    /// An index such as `n - 1` does not lead to what lies before the array.
    fn as_index(self) -> Self {
        match self.offset.checked_rem_euclid(self.stride) {
            Some(offset) if self.offset < 0 => Self { offset, term: None, ..self },
            _ => self,
        }
    }
}

fn gcd(one: i64, other: i64) -> i64 {
    let (mut one, mut other) = (one.unsigned_abs(), other.unsigned_abs());
    while other != 0 {
        (one, other) = (other, one % other);
    }
    one as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shifts_and_sums_of_one_number_make_a_stride() {
        let index = Value::UNKNOWN.named((0, 0));
        assert_eq!(index.plus(index.times(2)).times(8).stride, 24);
        assert_eq!(index.times(8).minus(index).times(8).stride, 56);
        assert_eq!(index.times(8).plus(Value::UNKNOWN.named((1, 0)).times(12)).stride, 4);
    }

    #[test]
    fn a_choice_of_two_fields_is_unknown_but_a_loop_is_a_stride() {
        let field = |offset| Value::at(Base::Pointee(TypeId::default()), offset);
        assert_eq!(field(0).either(field(8), |_| 24), Value::UNKNOWN);
        assert_eq!(field(8).either(field(32), |_| 24).stride, 24);
        assert_eq!(field(8).either(Value::number(0), |_| 24), field(8));
        assert_eq!(field(8).or_later(field(12)), Value { stride: 4, ..field(8) });
    }
}
