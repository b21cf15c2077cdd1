//! `--max-growth`: failing a run whose total grew, or that was not all seen.

use symconv::{Comparison, Error, Outcome, Verdict};

use super::Failure;

/// One `--max-growth [EVENT=]PERCENT`.
#[derive(Clone)]
pub struct GrowthLimit {
    event: Option<String>,
    percent: f64,
}

impl GrowthLimit {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (event, share) = match text.rsplit_once('=') {
            Some((event, share)) => (Some(event.to_owned()), share),
            None => (None, text),
        };
        match share.strip_suffix('%').unwrap_or(share).parse() {
            Ok(percent) if f64::is_finite(percent) => Ok(Self { event, percent }),
            _ => Err("expected a percentage, such as 5, 2.5% or Ir=1"),
        }
    }
}

/// `shown` is the event of the limits that name none.
pub fn judge(
    comparison: &Comparison,
    limits: &[GrowthLimit],
    shown: Option<&str>,
) -> Result<Vec<Verdict>, Error> {
    limits.iter().map(|it| comparison.judge(it.event.as_deref().or(shown), it.percent)).collect()
}

pub fn check(verdicts: &[Verdict]) -> Result<(), Failure> {
    let mut causes: Vec<_> = verdicts.iter().filter_map(cause_of_failure).collect();
    causes.dedup();
    if causes.is_empty() { Ok(()) } else { Err(Failure::Gate(causes)) }
}

fn cause_of_failure(verdict: &Verdict) -> Option<String> {
    let Verdict { event, before, after, limit, .. } = verdict;
    match verdict.outcome {
        Outcome::Passed => None,
        Outcome::Unknown(cause) => Some(format!("--max-growth cannot pass: {cause}")),
        _ => {
            let share = verdict.growth().map(|it| format!(" by {it:.2}%,")).unwrap_or_default();
            Some(format!(
                "the total grew{share} from {before} to {after}; --max-growth allows {limit}% for {event}"
            ))
        }
    }
}
