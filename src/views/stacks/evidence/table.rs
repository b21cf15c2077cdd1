//! Fitting a table of callers and outlets to the costs of both.

use super::callers::{ByCaller, MAX_CALLERS, normalise};

const MAX_ROUNDS: usize = 40;
/// As a part of a caller's cost.
const TOLERANCE: f64 = 1e-4;

/// One outlet's cost, by caller.
#[derive(Clone, Copy)]
pub struct Column {
    pub total: f64,
    pub cells: ByCaller,
    /// From 0 to 1, how readily its cells change.
    pub give: f64,
}

/// Scales rows and columns in turn, until the columns have their totals and the rows these costs.
pub fn fit_columns(columns: &mut [Column], costs: &[f64]) {
    for _ in 0..MAX_ROUNDS {
        let (mut sums, mut movable) = ([0.0; MAX_CALLERS], [0.0; MAX_CALLERS]);
        for column in columns.iter_mut() {
            normalise(&mut column.cells);
            for (caller, cell) in column.cells.iter_mut().enumerate() {
                *cell *= column.total;
                sums[caller] += *cell;
                movable[caller] += *cell * column.give;
            }
        }
        if costs.iter().zip(&sums).all(|(cost, sum)| (cost - sum).abs() <= TOLERANCE * cost) {
            return;
        }
        let steps: ByCaller = std::array::from_fn(|caller| match costs.get(caller) {
            Some(cost) if movable[caller] > 0.0 => {
                ((cost - sums[caller]) / movable[caller]).clamp(-0.9, 4.0)
            }
            _ => 0.0,
        });
        for column in columns.iter_mut() {
            column
                .cells
                .iter_mut()
                .zip(&steps)
                .for_each(|(cell, step)| *cell *= 1.0 + step * column.give);
        }
    }
}
