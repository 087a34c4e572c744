//! Reads a script or a template that a call names, without ever waiting on what is no plain file.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use crate::gate::FileContent;
use crate::os;
use crate::slop::script;

const MAX_BYTES: u64 = 8 << 20;

pub fn read(path: &Path) -> FileContent {
    match contents(path) {
        Ok(file) => file,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            FileContent::Missing
        }
        Err(error) => FileContent::Unreadable(format!("file cannot be read ({error})")),
    }
}

fn contents(path: &Path) -> io::Result<FileContent> {
    let too_large =
        || FileContent::Unreadable(format!("file is larger than {} MiB", MAX_BYTES >> 20));
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Ok(FileContent::Unreadable("is not in a regular file".into()));
    }
    if metadata.len() > MAX_BYTES {
        return Ok(too_large());
    }
    // The path may have been replaced since, and some files are longer than they say.
    let mut bytes = Vec::new();
    os::open_without_waiting(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(if bytes.len() as u64 > MAX_BYTES {
        too_large()
    } else {
        FileContent::Text(script::decode(&bytes))
    })
}
