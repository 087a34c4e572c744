//! Reads the file of a script or template, when a call gives it by path.

use std::path::Path;

use crate::gate::FileContent;
use crate::os::{self, ReadError};
use crate::slop::script;

const MAX_MIB: u64 = 8;

pub fn read(path: &Path) -> FileContent {
    let reason = match os::read_file(path, MAX_MIB) {
        Ok(bytes) => return FileContent::Text(script::decode(&bytes)),
        Err(ReadError::Missing | ReadError::BrokenLink) => return FileContent::Missing,
        Err(ReadError::NotRegular) => "is not in a regular file".into(),
        Err(ReadError::TooLarge { max_mib }) => format!("file is larger than {max_mib} MiB"),
        Err(ReadError::Other(error)) => format!("file cannot be read ({error})"),
    };
    FileContent::Unreadable(reason)
}
