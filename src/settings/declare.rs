//! The macro that turns the list in `keys.rs` into `Flags`, `Layer` and `Merged`.

/// Which files may not set a key: a project's file, or any file. The string is the reason, and
/// completes the error "a file cannot set `KEY`, which would let it …".
#[derive(Clone, Copy)]
pub enum SourceLimit {
    NotInProject(&'static str),
    FlagOnly(&'static str),
}

/// The key of a field: `audit-file` for `audit_file`.
pub fn key_of(field: &str) -> String {
    field.replace('_', "-")
}

// A declaration such as `deny: Vec<ToolPattern> => Vec<Glob>;` has its first type matched in two
// parts, `$flag` (`Vec`) and `$item`. argh has to see the word `Option` or `Vec` to tell an
// optional flag from a repeated one, and matching one `ty` would hide that word.
macro_rules! declare_settings {
    ($(
        $(#[$($attribute:tt)*])*
        $name:ident: $flag:ident$(<$item:ty>)? => $merged:ty $(, $limit:ident($risk:literal))?;
    )*) => {
        use super::declare::{SourceLimit, key_of};
        use super::values::{FlagValue, MergedValue, Row, Rows, ShellLayer, flag_words};
        use crate::gate::policy::Source;

        /// Runs slop-mcp, and refuses calls to tools whose schema the agent has not seen or whose
        /// parameters it has guessed. The command to run follows `--`; it defaults to
        /// `slop-mcp serve`.
        #[derive(argh::FromArgs, Clone, Debug, Default, PartialEq, Eq)]
        #[argh(
            help_triggers("-h", "--help", "help"),
            usage = "[OPTIONS] [-- COMMAND [ARG...]]",
            example = "{command_name} -- npx -y @standardbeagle/slop-mcp serve",
            example = "{command_name} --discovery auto --deny 'github/delete_*'",
            note = "Options are also keys in ~/.config/slop-mcp-guard/config.toml, or in a project's\n\
                    .slop-mcp-guard.toml: deny = [\"github/delete_*\"]",
            note = "Rarely needed: --assist (the same as --discovery assist), --rpc-errors,\n\
                    --log-format json|text and --max-frame-bytes N. See docs/settings.md."
        )]
        pub struct Flags {
            /// the same as --discovery assist
            #[argh(switch, hidden_help)]
            pub assist: bool,
            $($(#[$($attribute)*])* pub $name: $flag$(<$item>)?,)*
        }

        /// What one source sets: a file, or the flags.
        #[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
        #[serde(default, rename_all = "kebab-case")]
        pub struct Layer {
            pub assist: Option<bool>,
            $(pub $name: Option<<$flag$(<$item>)? as FlagValue>::InLayer>,)*
            pub shell: ShellLayer,
        }

        /// The settings in force, each with its source.
        #[derive(Debug, Default)]
        pub struct Merged {
            $(pub $name: $merged,)*
            pub shell_exempt: Vec<Chosen<globset::Glob>>,
            /// The files that were read. A later file's single values override an earlier one's.
            pub files: Vec<PathBuf>,
            /// Likely mistakes that do not stop the guard, such as an empty `allow`.
            pub warnings: Vec<String>,
        }

        /// The top-level keys of a file, each with any limit on where it may be set.
        pub fn keys() -> Vec<(String, Option<SourceLimit>)> {
            vec![
                $((key_of(stringify!($name)), None$(.or(Some(SourceLimit::$limit($risk))))?),)*
                ("assist".into(), None),
                ("shell".into(), None),
            ]
        }

        impl Flags {
            /// Words that [`Self::parse`] reads as these flags, in a fixed order.
            pub fn to_args(&self) -> Vec<String> {
                [
                    flag_words("assist", &self.assist),
                    $(flag_words(&key_of(stringify!($name)), &self.$name),)*
                ]
                .concat()
            }
        }

        impl From<Flags> for Layer {
            fn from(flags: Flags) -> Self {
                Self {
                    assist: flags.assist.into_layer(),
                    $($name: flags.$name.into_layer(),)*
                    shell: ShellLayer::default(),
                }
            }
        }

        impl Merged {
            /// Merges in the keys of `layer` that `keys.rs` lists. Its single values replace those
            /// of earlier layers, and its globs are added to theirs.
            pub(super) fn add_keys(&mut self, layer: Layer, source: &Source) {
                $(if let Some(value) = layer.$name {
                    self.$name.add(value, source);
                })*
            }

            /// A row for each single value, and for each glob of a list.
            pub fn rows(&self) -> Vec<Row> {
                let mut rows = Vec::new();
                $(rows.extend(self.$name.rows(&key_of(stringify!($name))));)*
                rows.extend(self.shell_exempt.iter().map(|Chosen { value, source }| {
                    Row::new("shell.exempt", value.glob(), source.as_ref())
                }));
                rows
            }
        }
    };
}

pub(super) use declare_settings;
