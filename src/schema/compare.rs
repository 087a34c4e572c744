//! Compares a parameter's value with a schema's `type`, `enum` or `default`. Also converts values
//! as lenient servers do, such as `"7"` to 7.

use std::collections::HashMap;

use serde_json::Value;

use super::node::{Type, finite_number, kind_of};
use super::reader::Reader;
use super::shape::Shape;
use crate::wire::json::{Json, Kind};

/// The most bytes that JSON needs for one byte of a string, as in `\u0041` for `A`.
const ESCAPE_BYTES: usize = 6;
/// [`as_boolean`] and [`as_number`] do not convert a value of more bytes than this.
const MAX_SCALAR_BYTES: usize = 64;

pub fn has_type(value: Json<'_>, wanted: Type) -> bool {
    value.kind() == wanted.kind()
        && (wanted != Type::Integer || value.number().is_some_and(|n| n.trunc() == n))
}

/// Whether `value` equals a `default` in `shape`. If the budget runs out, any `default` of the same
/// JSON type counts as equal, since what cannot be checked passes.
pub fn is_default(reader: &mut Reader<'_>, value: Json<'_>, shape: &Shape<'_>) -> bool {
    shape.any(&mut |node| {
        let Some(default) = &node.default else { return false };
        if value.kind() != kind_of(default) {
            return false;
        }
        reader.spend_on_scan(value);
        !reader.try_step() || equals(value, default)
    })
}

/// Whether `value` is among the values of an `enum`. Arrays and objects are not compared by
/// content: an array passes if the `enum` lists any array, and an object if it lists any object.
pub fn is_listed(value: Json<'_>, constants: &[Value]) -> bool {
    let mut constants = constants.iter();
    match value.kind() {
        Kind::String => {
            let text = value.string();
            constants.any(|constant| constant.as_str() == text.as_deref())
        }
        Kind::Number => {
            let number = finite_number(value);
            constants.any(|constant| constant.as_f64() == number)
        }
        Kind::Array | Kind::Object => constants.any(|constant| kind_of(constant) == value.kind()),
        Kind::Null | Kind::Boolean => constants.any(|constant| equals(value, constant)),
    }
}

pub fn equals(value: Json<'_>, constant: &Value) -> bool {
    value.kind() == kind_of(constant)
        && match constant {
            Value::Null => true,
            Value::Bool(constant) => value.is_true() == *constant,
            Value::Number(constant) => constant.as_f64() == finite_number(value),
            // The lengths are compared first, so that a string too long to match is never decoded.
            Value::String(constant) => {
                value.text().len() <= ESCAPE_BYTES * constant.len() + 2
                    && value.string().is_some_and(|text| text == *constant)
            }
            Value::Array(constants) => {
                let mut items = value.items();
                let mut is_next =
                    |constant| items.next().is_some_and(|item| equals(item, constant));
                constants.iter().all(&mut is_next) && items.next().is_none()
            }
            Value::Object(constants) => {
                // If a key is repeated, the map keeps its last value, as servers do.
                let mut members = HashMap::new();
                for (key, member) in value.members() {
                    if !constants.contains_key(&*key) {
                        return false;
                    }
                    members.insert(key, member);
                }
                constants.iter().all(|(key, constant)| {
                    members.get(key.as_str()).is_some_and(|member| equals(*member, constant))
                })
            }
        }
}

/// The boolean that a server using Python's pydantic would convert `value` to. For example, `"yes"`
/// becomes true and `0` becomes false.
pub fn as_boolean(value: Json<'_>) -> Option<bool> {
    let word = match value.kind() {
        _ if value.text().len() > MAX_SCALAR_BYTES => return None,
        Kind::Number => value.number()?.to_string(),
        _ => value.string()?.to_ascii_lowercase(),
    };
    match word.as_str() {
        "true" | "t" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "f" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// The number that a string holds. Forms that JSON forbids, such as `"07"` or `".5"`, count too.
pub fn as_number(value: Json<'_>) -> Option<f64> {
    let text = (value.text().len() <= MAX_SCALAR_BYTES).then(|| value.string())??;
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
