//! `--max-growth`: failing a run whose total grew, or that was not all seen.

use symconv::Comparison;
use symconv::model::Ending;

use super::Failure;

/// `limit` is in percent.
pub fn check(comparison: &Comparison, event: Option<&str>, limit: f64) -> Result<(), Failure> {
    let [before, after] = comparison.totals(event)?;
    let growth = 100.0 * (i128::from(after) - i128::from(before)) as f64;
    let cause = match comparison.profile().ending {
        Ending::CutShort => "--max-growth cannot pass: the input or the base is cut short".to_owned(),
        Ending::WithGaps => "--max-growth cannot pass: some of the input or the base is lost or unreadable".to_owned(),
        Ending::Whole if (before, after) == (0, 0) => {
            "--max-growth cannot pass: both totals are 0, so nothing was measured; check the event and the filters".to_owned()
        }
        Ending::Whole if growth <= limit * before.unsigned_abs() as f64 => return Ok(()),
        Ending::Whole => {
            let share = if before == 0 { String::new() } else { format!(" by {:.2}%,", growth / before.unsigned_abs() as f64) };
            format!("the total grew{share} from {before} to {after}; --max-growth allows {limit}%")
        }
    };
    Err(Failure::Gate(cause))
}
