//! How large a script may be. The limits bound the memory that is needed to read and judge it.

/// How many tokens a script may have. An ordinary script has only a few hundred.
pub const MAX_TOKENS: usize = 1_000_000;
/// The limit on a script's distinct names plus its module headers, which are lines such as
/// `===MAIN===`. The analysis keeps data for each one.
pub const MAX_NAMES: usize = 25_000;
/// How long a name may be. The names of servers and tools are copied into refusals and records, so
/// this limit keeps those small.
pub const MAX_NAME_BYTES: usize = 1024;
/// How deeply brackets, blocks and lambdas may be nested.
pub const MAX_NESTING: usize = 10_000;
/// How many different tools a script may call, and how many custom tools one import may define.
pub const MAX_TOOLS: usize = 5000;
/// The limit on the total number of called tools and [indirect uses](super::IndirectUse) in all the
/// scripts of a pack. A tool counts once for each script that calls it.
pub const MAX_PACK_USES: usize = 10_000;
/// How many fields the JSON object of a pack, or of one tool in it, may have. slop-mcp reads only a
/// handful of fields, so a real pack stays far below this.
pub const MAX_PACK_FIELDS: usize = 1000;

/// Why a script is not read. The text completes the sentence "The script …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SizeError {
    #[error("is longer than 4 GiB")]
    Bytes,
    #[error("has more than {MAX_TOKENS} tokens")]
    Tokens,
    #[error("has more than {MAX_NAMES} different names and module headers")]
    Names,
    #[error("has a name of more than {MAX_NAME_BYTES} bytes")]
    LongName,
    #[error("is nested more than {MAX_NESTING} deep")]
    Nesting,
    #[error("calls more than {MAX_TOOLS} different tools")]
    Tools,
    #[error(
        "is in a pack that has to be imported in parts (one import takes {MAX_TOOLS} tools, whose \
         bodies have {MAX_TOKENS} tokens and name {MAX_PACK_USES} tools in all)"
    )]
    Pack,
    #[error("is in a pack with an object of more than {MAX_PACK_FIELDS} fields")]
    PackFields,
}
