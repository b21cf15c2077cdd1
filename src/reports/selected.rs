//! The functions that a question is about, and the heading of the answer for each.

use std::cmp::Reverse;
use std::io::Write;

use regex::Regex;

use super::numbers::grouped;
use super::page::{Page, about};
use super::ranking::{self, Row, Subject, function_name};
use crate::error::{ErrorKind, Result};
use crate::message::{Setting, message};
use crate::model::{FunctionId, IdVec};

/// The functions whose names match, the costliest first.
pub struct Selected<'p> {
    pub functions: Vec<(FunctionId, Row<'p>)>,
    pub is_selected: IdVec<FunctionId, bool>,
    /// The number of matches past the limit.
    pub left_out: usize,
}

impl<'p> Selected<'p> {
    /// Fails if no function with any cost matches. `setting` is the option that asks.
    pub fn by(page: &Page<'_, 'p>, wanted: &Regex, setting: Setting) -> Result<Self> {
        let (report, symbols) = (&page.report, &page.report.profile.symbols);
        let size = |row: &Row| {
            row.costs.inclusive.unsigned_abs().max(row.in_base.inclusive.unsigned_abs())
        };
        let matching = |row: Row<'p>| match row.subject {
            Subject::Function(id) if size(&row) > 0 && wanted.is_match(symbols.name(id)) => {
                Some((id, row))
            }
            _ => None,
        };
        let mut functions: Vec<_> =
            ranking::functions(report)?.into_iter().filter_map(matching).collect();
        if functions.is_empty() {
            let event = &report.metric.event.name;
            let cause = message![setting, format!(" matches no function that has any {event}")];
            return Err(ErrorKind::NotFound.because(cause));
        }
        functions.sort_by_key(|(id, row)| (Reverse(size(row)), symbols.name(*id)));
        let left_out = ranking::limit(&mut functions, report);
        let mut is_selected = symbols.functions.map(|_| false);
        functions.iter().for_each(|&(id, _)| is_selected[id] = true);
        Ok(Self { functions, is_selected, left_out })
    }
}

/// A function's name, place and costs.
pub fn write_heading(
    page: &Page,
    function: FunctionId,
    row: &Row,
    out: &mut dyn Write,
) -> Result<()> {
    let name = function_name(row, function, &page.report.profile.symbols);
    let heading = format!("{}  {}", page.quoted(&name), page.quoted(&page.location(function)));
    page.write_heading(heading.trim_end(), out)?;

    let figure = |cost: i128, before, after, is_estimate| {
        let share = page.share(cost);
        match page.totals.base {
            None => format!("{} ({}{share:.2}%)", page.cost(cost), about(is_estimate)),
            Some(_) => {
                let (mark, _) = page.mark_change(before, after, is_estimate);
                let (before, after) = (page.cost(before), page.cost(after));
                format!(
                    "{} ({mark}{share:+.2}%; {before} before, {after} after)",
                    page.change(cost)
                )
            }
        }
    };
    let own = figure(row.own(), row.in_base.own, row.costs.own, page.is_estimate);
    let inclusive =
        figure(row.inclusive(), row.in_base.inclusive, row.costs.inclusive, row.is_estimate());
    let calls = match row.calls {
        Some(1) if page.totals.base.is_none() => ", 1 call".to_owned(),
        Some(calls) if page.totals.base.is_none() => format!(", {} calls", grouped(calls)),
        _ => String::new(),
    };
    page.write_line(&page.prose(&format!("Self {own}, inclusive {inclusive}{calls}")), out)
}
