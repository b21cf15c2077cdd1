use crate::model::{Profile, Summary};
pub fn summarize(_profile: &Profile) -> Summary {
    Summary::default()
}
