//! The callers and callees of some functions.

use std::cmp::Reverse;
use std::io::Write;

use foldhash::HashMap;
use regex::Regex;

use super::numbers::{Hundredths, grouped, percent};
use super::page::{Page, about};
use super::ranking::{Row, paired};
use super::selected::{Selected, write_heading};
use super::table::{Column, Style, Table};
use crate::error::Result;
use crate::io::printable;
use crate::message::Setting;
use crate::model::FunctionId;
use crate::views::CallCosts;

const COSTS: [(&str, Column); 3] =
    [("Cost", Column::Number), ("% of it", Column::Number), ("Calls", Column::Number)];

const CHANGES: [(&str, Column); 5] = [
    ("Change", Column::Number),
    ("Before", Column::Number),
    ("After", Column::Number),
    ("Calls before", Column::Number),
    ("Calls after", Column::Number),
];

const NEIGHBOUR: [(&str, Column); 3] =
    [("Role", Column::Word), ("Function", Column::Function), ("Location", Column::Path)];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Caller,
    Itself,
    Callee,
}

struct Neighbour {
    role: Role,
    function: FunctionId,
    costs: CallCosts,
    in_base: CallCosts,
}

impl Neighbour {
    /// The cost, or its change.
    fn cost(&self) -> i128 {
        i128::from(self.costs.inclusive) - i128::from(self.in_base.inclusive)
    }
}

pub fn write(page: &Page, wanted: &Regex, out: &mut dyn Write) -> Result<()> {
    let (report, symbols) = (&page.report, &page.report.profile.symbols);
    let selected = Selected::by(page, wanted, Setting::Peek)?;
    let mut neighbours = HashMap::<_, Vec<_>>::default();
    let pairs = paired(report.views.neighbours(report.metric, &selected.is_selected)?);
    for ((caller, callee), (costs, in_base)) in pairs {
        let mut add = |of, role, function| {
            neighbours.entry(of).or_default().push(Neighbour { role, function, costs, in_base });
        };
        if [costs, in_base].iter().all(|it| it.inclusive == 0 && it.calls.is_none()) {
            continue;
        } else if caller == callee {
            add(caller, Role::Itself, caller);
        } else {
            add(callee, Role::Caller, caller);
            add(caller, Role::Callee, callee);
        }
    }
    for (function, row) in &selected.functions {
        let mut neighbours = neighbours.remove(function).unwrap_or_default();
        neighbours.sort_by_key(|it| (it.role, Reverse(it.cost().abs()), symbols.name(it.function)));
        write_heading(page, *function, row, out)?;
        if neighbours.is_empty() {
            page.write_line("The profile has no call to it or from it.", out)?;
        } else {
            write_neighbours(page, row, &neighbours, out)?;
        }
    }
    page.write_left_out(selected.left_out, out)
}

fn write_neighbours(
    page: &Page,
    of: &Row,
    neighbours: &[Neighbour],
    out: &mut dyn Write,
) -> Result<()> {
    let is_difference = page.totals.base.is_some();
    let columns = [if is_difference { &CHANGES[..] } else { &COSTS }, &NEIGHBOUR].concat();
    let mut table = Table::new(&columns);
    let calls = |costs: CallCosts| costs.calls.map(grouped).unwrap_or_default();
    for neighbour @ &Neighbour { role, function, costs, in_base } in neighbours {
        let (cost, is_estimate) = (neighbour.cost(), costs.is_estimate || in_base.is_estimate);
        if role == Role::Itself {
            table.skip(if is_difference { 3 } else { 2 });
        } else if is_difference {
            page.push_change(in_base.inclusive, costs.inclusive, is_estimate, &mut table);
            table.push(Style::Plain, page.cost(in_base.inclusive));
            table.push(Style::Plain, page.cost(costs.inclusive));
        } else {
            let share = Hundredths(percent(cost, of.costs.inclusive));
            table.push(Style::Plain, page.cost(cost));
            table.push(Style::Dim, format_args!("{}{share}%", about(is_estimate)));
        }
        if is_difference {
            table.push(Style::Plain, calls(in_base));
        }
        table.push(Style::Plain, calls(costs));
        let role = match role {
            Role::Caller => "caller",
            Role::Itself => "itself",
            Role::Callee => "callee",
        };
        table.push(Style::Dim, role);
        table.push(Style::Plain, printable(page.report.profile.symbols.name(function)));
        table.push(Style::Dim, page.location(function));
    }
    page.write_table(table, out)
}
