//! The macro that turns the list in `keys.rs` into `Flags`, `Layer` and `Merged`.

/// Forbids a key in a project's file (`NotInProject`) or in every file (`FlagOnly`). The string
/// completes the error "a file cannot set `KEY`, which would let it …".
#[derive(Clone, Copy)]
pub enum SourceLimit {
    NotInProject(&'static str),
    FlagOnly(&'static str),
}

/// Turns a field's name into its key in a settings file: `audit_file` becomes `audit-file`.
pub fn key_of(field: &str) -> String {
    field.replace('_', "-")
}

// The macro matches a flag's type in two parts: in `Vec<ToolPattern>`, `$flag` is `Vec` and `$item`
// is `ToolPattern`. argh's derive looks for the literal word `Option` or `Vec`, and could not see
// it inside a single `ty` fragment.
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

        /// The settings from one source, which is a file or the flags. An unset key is `None`.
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
            /// The settings files that were read, from the lowest precedence to the highest.
            pub files: Vec<PathBuf>,
            /// Likely mistakes that do not stop the guard, such as an empty `allow`.
            pub warnings: Vec<String>,
        }

        /// Every top-level key, with its `SourceLimit` if it has one.
        pub fn keys() -> Vec<(String, Option<SourceLimit>)> {
            vec![
                $((key_of(stringify!($name)), None$(.or(Some(SourceLimit::$limit($risk))))?),)*
                ("assist".into(), None),
                ("shell".into(), None),
            ]
        }

        impl Flags {
            /// Turns the flags back into command-line arguments, in a fixed order. This is the
            /// inverse of [`Self::parse`].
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
            /// Merges in the keys of `layer` that are declared in `keys.rs`. The caller,
            /// `Merged::add` in `sources/mod.rs`, handles `assist` and `shell`.
            pub(super) fn add_declared_keys(&mut self, layer: Layer, source: &Source) {
                $(if let Some(value) = layer.$name {
                    self.$name.add(value, source);
                })*
            }

            /// One row for each scalar setting, and one for each glob in a list setting.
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
