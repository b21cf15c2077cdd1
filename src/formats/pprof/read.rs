use crate::error::{Error, Result};
use crate::formats::{Input, ReadContext};
use crate::model::Profile;

pub fn recognises(_head: &[u8]) -> bool {
    false
}

pub fn read(_input: &mut Input, _context: &mut ReadContext) -> Result<Profile> {
    Err(Error::new("not built yet"))
}
