use std::io::Write;

use crate::error::{Error, Result};
use crate::formats::Report;

pub fn write(_report: &Report, _: &crate::model::CallGraph, _out: &mut dyn Write) -> Result<()> {
    Err(Error::new("not built yet"))
}
