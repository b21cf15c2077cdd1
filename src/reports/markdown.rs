//! `markdown`: what `top` shows, under a verdict, for a pull request.

use std::io::Write;

use super::page::{Markup, Page};
use super::report::Report;
use super::top::write_answer;
use crate::error::Result;
use crate::model::Metric;
use crate::verdict::{Outcome, Verdict};

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let (page, Report { profile, options, metric, .. }) =
        (Page::new(report, Markup::Markdown), report);
    let title = match &options.title {
        Some(title) => page.prose(title),
        None => page.quoted(&profile.metadata.command),
    };
    let mut paragraphs = Vec::new();
    if !title.is_empty() {
        paragraphs.push(format!("### {title}"));
    }
    for verdict in &options.verdicts {
        paragraphs.push(describe_verdict(&page, verdict)?);
    }
    paragraphs.extend(page.describe_excerpt());
    paragraphs.push(page.describe_total(metric));
    if let Ok(cycles) = profile.metric(Some(Metric::ESTIMATED_CYCLES))
        && cycles != **metric
    {
        paragraphs.push(page.describe_total(&cycles) + " (estimated cycles)");
    }
    write_answer(&page, &paragraphs.join("\n\n"), out)
}

fn describe_verdict(page: &Page, verdict: &Verdict) -> Result<String> {
    let event = page.report.profile.metric(Some(&verdict.event))?.event;
    let (name, limit) = (page.quoted(&event.name), verdict.limit);
    let [before, after] = [verdict.before, verdict.after].map(|it| page.cost_of(&event, it.into()));
    let change = match verdict.growth() {
        _ if verdict.before == verdict.after => format!("stayed at {after}"),
        Some(share) if share < 0.0 => format!("fell by {:.2}%, from {before} to {after}", -share),
        Some(share) => format!("grew by {share:.2}%, from {before} to {after}"),
        None => format!("went from {before} to {after}"),
    };
    Ok(match verdict.outcome {
        Outcome::Passed => format!("✅ **Passed:** {name} {change}. The limit is {limit:+}%."),
        Outcome::Exceeded => format!("❌ **Failed:** {name} {change}. The limit is {limit:+}%."),
        Outcome::Unknown(cause) => {
            format!("❌ **Failed:** {name} cannot be judged, since {cause}.")
        }
    })
}
