use crate::error::Result;
use crate::model::Profile;
use crate::notice::Notices;
use crate::options::Options;

pub fn apply(_profile: &mut Profile, _options: &Options, _notices: &mut Notices) -> Result<()> {
    Ok(())
}

pub fn rewrite_text(
    _text: &mut dyn std::io::Read,
    _out: &mut dyn std::io::Write,
    _options: &Options,
    _notices: &mut Notices,
) -> Result<()> {
    Ok(())
}
