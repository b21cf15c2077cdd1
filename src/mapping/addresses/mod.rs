use crate::error::Result;
use crate::model::Profile;
use crate::notice::Notices;
use crate::options::Options;

pub fn resolve(
    _profile: &mut Profile,
    _: &crate::debuginfo::Binaries,
    _options: &Options,
    _notices: &mut Notices,
) -> Result<()> {
    Ok(())
}
