//! The names that are built into the SLOP language in slop-mcp 0.15.0. If a server has the same
//! name as a built-in function, that name in a script means the server.

use std::collections::HashSet;
use std::sync::LazyLock;

/// The name of SLOP's built-in mock of a language model. A script calls it as if it were a server.
pub const MOCK_LLM: &str = "llm";

const GLOBALS: &str = "\
    abs acos add all any append array asin assert assert_eq assert_false assert_ne assert_none \
    assert_not_none assert_true atan atan2 avg base64_decode base64_encode bool boolean \
    capitalize ceil chr chunk clear compact concat contains copy cos count crypto_base64_decode \
    crypto_base64_encode crypto_ed25519_keygen crypto_hash crypto_hex_decode crypto_hex_encode \
    crypto_passphrase crypto_password crypto_random_base64 crypto_random_bytes crypto_rsa_keygen \
    crypto_sha256 crypto_sha512 crypto_x25519_keygen dedent dedup dict difference discard drop \
    drop_while endswith enumerate env_debug env_get env_mode error exp extend filter find \
    find_index first flat_map flatten float floor format gen_color gen_email gen_first_name \
    gen_last_name gen_lorem gen_name gen_paragraph gen_phone gen_rgb gen_sentence gen_word \
    gen_words get group group_by has_key hash_hmac hash_md5 hash_sha256 hash_sha512 html_escape \
    html_unescape indent index insert int integer interleave intersection is_bool is_callable \
    is_float is_int is_list is_map is_none is_number is_set is_string isalnum isalpha isdigit \
    isspace issubset issuperset items join json_parse json_stringify jwt_decode jwt_expired \
    jwt_sign jwt_verify keys last len lines list log log10 log2 log_debug log_error log_info \
    log_warn lower lstrip map max mem_banks mem_delete mem_info mem_keys mem_list mem_load \
    mem_save mem_search merge min now nth number object ord pad_left pad_right partition pop pow \
    print random_chance random_choice random_choices random_float random_hex random_int \
    random_seed random_shuffle random_uuid random_weighted reduce regex_find_all regex_match \
    regex_replace regex_split regex_test reject remove repeat replace reverse reversed round \
    rstrip set sin sleep slice slop_categories slop_help slop_search sorted split sqrt \
    startswith store_delete store_exists store_get store_keys store_set str string strip sum \
    symmetric_difference take take_while tan template_render template_render_file time_add \
    time_diff time_format time_parse title today type union unique upper url_decode url_encode \
    uuid validate_email validate_json validate_url validate_uuid values window words wrap zip \
    zip_with";

const METHODS: &str = "\
    add append clear contains copy count difference discard endswith extend find get index \
    insert intersection issubset issuperset items join keys lines lower lstrip merge pop remove \
    repeat replace reverse rstrip sort split startswith strip union update upper values words";

/// Whether `name` is a built-in function or type.
pub fn is_global(name: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| GLOBALS.split(' ').collect());
    SET.contains(name)
}

/// Whether strings, lists, maps or sets have a method `name`.
pub fn is_method(name: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| METHODS.split(' ').collect());
    SET.contains(name)
}
