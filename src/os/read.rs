//! Reads a whole file safely. Its path may come from an agent or a project, and so may name a FIFO,
//! a device or a huge file.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::platform;

/// Each message is a reason that can follow "cannot read FILE: ".
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("there is no such file")]
    Missing,
    #[error("it is a link that leads nowhere")]
    BrokenLink,
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it is larger than {max_mib} MiB")]
    TooLarge { max_mib: u64 },
    #[error(transparent)]
    Other(#[from] io::Error),
}

/// Reads a regular file of at most `max_mib` MiB. A FIFO or a device is rejected before it is
/// opened, since reading it could block forever, or consume bytes meant for another reader.
pub fn read_file(path: &Path, max_mib: u64) -> Result<Vec<u8>, ReadError> {
    let max_bytes = max_mib << 20;
    let metadata = fs::metadata(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory if path.is_symlink() => {
            ReadError::BrokenLink
        }
        ErrorKind::NotFound | ErrorKind::NotADirectory => ReadError::Missing,
        _ => error.into(),
    })?;
    if !metadata.is_file() {
        return Err(ReadError::NotRegular);
    }
    // The read is limited too, because the file may have grown since `metadata` was taken.
    let mut bytes = Vec::new();
    if metadata.len() <= max_bytes {
        platform::open_without_waiting(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > max_bytes {
        return Err(ReadError::TooLarge { max_mib });
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_up_to_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        assert!(matches!(read_file(&path, 1), Err(ReadError::Missing)));
        fs::write(&path, vec![0; 1 << 20]).unwrap();
        assert_eq!(read_file(&path, 1).unwrap().len(), 1 << 20);
        assert!(matches!(read_file(&path.join("b"), 1), Err(ReadError::Missing)));
        fs::write(&path, vec![0; (1 << 20) + 1]).unwrap();
        assert!(matches!(read_file(&path, 1), Err(ReadError::TooLarge { max_mib: 1 })));
        assert!(matches!(read_file(folder.path(), 1), Err(ReadError::NotRegular)));
    }

    #[cfg(unix)]
    #[test]
    fn a_fifo_is_not_waited_for_and_a_broken_link_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let [fifo, link] = ["fifo", "link"].map(|name| folder.path().join(name));
        assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        assert!(matches!(read_file(&fifo, 1), Err(ReadError::NotRegular)));
        std::os::unix::fs::symlink("gone", &link).unwrap();
        assert!(matches!(read_file(&link, 1), Err(ReadError::BrokenLink)));
    }
}
