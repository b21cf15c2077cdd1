//! The colour of a box. It depends on nothing but the box, so it is the same in every graph.

use std::fmt;

use crate::model::{FunctionId, ObjectKind, Symbols};
use crate::views::TreeNode;

/// Hue in degrees, saturation and lightness in percent.
#[derive(Clone, Copy)]
pub struct Color(u32, u32, u32);

/// For the root and for processes.
pub const NEUTRAL: Color = Color(220, 10, 82);

/// For the sample of a box in a legend.
pub const LEGEND: Color = Color(24, 92, 68);

impl Color {
    /// Inlined code is paler.
    pub fn of_frame(symbols: &Symbols, node: &TreeNode) -> Self {
        let Some(function) = node.function else { return NEUTRAL };
        let Self(hue, saturation, lightness) = Self::of_function(symbols, function);
        Self(hue, saturation, lightness + if node.inlined { 12 } else { 0 })
    }

    /// A hue for the kind of code, varied by the name.
    pub fn of_function(symbols: &Symbols, function: FunctionId) -> Self {
        let (first_hue, hues, saturation) = match symbols.object_of(function).kind {
            ObjectKind::Kernel | ObjectKind::KernelModule => (196, 28, 68),
            ObjectKind::Jit => (88, 52, 50),
            _ => (8, 40, 92),
        };
        let hash = crc32fast::hash(symbols.name(function).as_bytes());
        Self(first_hue + hash % hues, saturation, 66 + (hash >> 16) % 8)
    }

    /// Red for growth and blue for shrinkage, deepest for what is new or gone.
    pub fn of_change(node: &TreeNode) -> Self {
        let (before, after) = (node.base_total as f64, node.total as f64);
        let change = ((after - before) / before.abs().max(after.abs()).max(1.0)).clamp(-1.0, 1.0);
        let lightness = 93 - (30.0 * change.abs().sqrt()) as u32;
        match change {
            0.0 => Self(220, 8, 90),
            ..0.0 => Self(215, 85, lightness),
            _ => Self(4, 88, lightness),
        }
    }
}

impl From<Color> for [u32; 3] {
    fn from(Color(hue, saturation, lightness): Color) -> Self {
        [hue, saturation, lightness]
    }
}

/// As `#rrggbb`, which every renderer of SVG knows.
impl fmt::Display for Color {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (hue, saturation, lightness) =
            (self.0 as f32, self.1 as f32 / 100.0, self.2 as f32 / 100.0);
        let channel = |offset: f32| {
            let sector = (offset + hue / 30.0) % 12.0;
            let ramp = (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
            (255.0 * (lightness - saturation * lightness.min(1.0 - lightness) * ramp)).round()
                as u32
        };
        write!(out, "#{:06x}", channel(0.0) << 16 | channel(8.0) << 8 | channel(4.0))
    }
}
