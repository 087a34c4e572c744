//! Reads the script that a `run_slop` call names, without ever waiting on what is no plain file.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use crate::gate::ScriptFile;
use crate::os;
use crate::slop::script;

const MAX_BYTES: u64 = 8 << 20;

pub fn read(path: &Path) -> ScriptFile {
    match contents(path) {
        Ok(file) => file,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            ScriptFile::Missing
        }
        Err(error) => ScriptFile::Unreadable(format!("file cannot be read ({error})")),
    }
}

fn contents(path: &Path) -> io::Result<ScriptFile> {
    let too_large =
        || ScriptFile::Unreadable(format!("file is larger than {} MiB", MAX_BYTES >> 20));
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Ok(ScriptFile::Unreadable("is not in a regular file".into()));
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
        ScriptFile::Text(script::decode(&bytes))
    })
}
