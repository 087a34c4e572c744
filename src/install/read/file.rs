//! One file, as it was read.

use std::path::{Path, PathBuf};

use crate::install::config::{Config, ConfigError, Format};
use crate::os::{self, ReadError};
use crate::text;

const MAX_MIB: u64 = 256;

#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    /// `None` if the file is missing or could not be read.
    pub bytes: Option<Vec<u8>>,
    /// The parsed text. It is empty if the file is missing, or could not be read or parsed.
    pub config: Config,
    /// Why the file could not be read or parsed. `apply` also sets this if saving the file fails. A
    /// file with an error is not edited.
    pub error: Option<ConfigError>,
}

impl File {
    pub fn read(path: &Path) -> Self {
        match os::read_file(path, MAX_MIB) {
            Ok(bytes) => Self::new(path, Some(bytes)),
            Err(ReadError::Missing) => Self::new(path, None),
            Err(error) => {
                Self { error: Some(ConfigError::Read(error.to_string())), ..Self::new(path, None) }
            }
        }
    }

    pub fn new(path: &Path, bytes: Option<Vec<u8>>) -> Self {
        let parsed = str::from_utf8(text::strip_bom(bytes.as_deref().unwrap_or_default()))
            .map_err(|error| ConfigError::Encoding(error.valid_up_to()))
            .and_then(|text| Config::parse(Format::of(path), text.into()));
        let error = parsed.as_ref().err().cloned();
        Self { path: path.into(), bytes, config: parsed.unwrap_or_default(), error }
    }
}
