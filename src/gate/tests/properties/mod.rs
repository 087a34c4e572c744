//! Seeded properties, each over random sequences of what hosts and servers do.

mod as_bare;
mod delivery;
mod held_calls;
mod recovery;

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn modes() -> impl Strategy<Value = Discovery> {
    prop::sample::select(&[Discovery::Strict, Discovery::Assist, Discovery::Auto][..])
}
