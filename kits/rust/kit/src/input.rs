//! Reading an input as the game's type, and refusing one with a member that the type would drop.
//!
//! Serde skips unknown members in silence, and in a tagged enum or beside `flatten` it does so out
//! of the reader's sight. So each member in turn is swapped for a value that no type accepts. If
//! the input can still be read, and nothing has objected, then that member is never looked at.

use std::cell::Cell;
use std::fmt::{self, Display};

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::Value;

/// Reads an input as `T`. It is an error if `T` has no place for one of its members.
pub fn read_input<T: DeserializeOwned>(input: &Value) -> serde_json::Result<T> {
    let read = T::deserialize(input)?;
    match first_dropped::<T>(input, input, &mut Vec::new()) {
        Some(name) => Err(de::Error::custom(format_args!(
            "{} has no field for input{name}",
            std::any::type_name::<T>()
        ))),
        None => Ok(read),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The name, within `part`, of the first member that `T` drops. `path` leads to `part`.
fn first_dropped<'a, T: DeserializeOwned>(
    input: &Value,
    part: &'a Value,
    path: &mut Vec<Step<'a>>,
) -> Option<String> {
    let mut search = |step, inner| {
        path.push(step);
        let name = if matches!(step, Step::Key(_)) && is_dropped::<T>(input, path) {
            Some(String::new())
        } else {
            first_dropped::<T>(input, inner, path)
        };
        path.pop();
        name.map(|name| match step {
            Step::Key(key) => format!(".{key}{name}"),
            Step::Index(index) => format!("[{index}]{name}"),
        })
    };
    match part {
        Value::Object(members) => members
            .iter()
            .find_map(|(key, member)| search(Step::Key(key), member)),
        Value::Array(elements) => (0..)
            .zip(elements)
            .find_map(|(index, element)| search(Step::Index(index), element)),
        _ => None,
    }
}

fn is_dropped<T: DeserializeOwned>(input: &Value, path: &[Step]) -> bool {
    OBJECTED.set(false);
    T::deserialize(Reader::Value(input, Some(path))).is_ok() && !OBJECTED.get()
}

thread_local! {
    /// Whether an `Objection` was made. An untagged enum swallows it, and tries its next variant.
    static OBJECTED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Debug)]
struct Objection;

impl Display for Objection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("the value does not fit")
    }
}

impl std::error::Error for Objection {}

impl de::Error for Objection {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }

    fn invalid_type(given: de::Unexpected, _: &dyn de::Expected) -> Self {
        use de::Unexpected::{Bytes, NewtypeStruct};
        OBJECTED.set(OBJECTED.get() || matches!(given, Bytes(_) | NewtypeStruct));
        Self
    }

    fn invalid_value(given: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(given, expected)
    }
}

#[derive(Clone, Copy)]
enum Reader<'a> {
    /// A value, with the path to the swapped member if that is inside it.
    Value(&'a Value, Option<&'a [Step<'a>]>),
    Key(&'a str),
    /// The swapped member is a newtype of bytes that are not UTF-8, which JSON cannot give.
    Swapped,
    Bytes,
}

impl<'a> Reader<'a> {
    fn part(value: &'a Value, step: Step, path: Option<&'a [Step<'a>]>) -> Self {
        match path {
            Some([last]) if *last == step => Self::Swapped,
            Some([first, rest @ ..]) if *first == step => Self::Value(value, Some(rest)),
            _ => Self::Value(value, None),
        }
    }

    /// The member on the path comes first, so that most readings end at once.
    fn members(
        members: &'a serde_json::Map<String, Value>,
        path: Option<&'a [Step<'a>]>,
    ) -> MapDeserializer<'a, impl Iterator<Item = (Self, Self)>, Objection> {
        let first = match path {
            Some([Step::Key(key), ..]) => members.get_key_value(*key),
            _ => None,
        };
        let others = members.iter();
        let others = others.filter(move |(key, _)| Some(*key) != first.map(|(key, _)| key));
        MapDeserializer::new(
            first
                .into_iter()
                .chain(others)
                .map(move |(key, value)| (Self::Key(key), Self::part(value, Step::Key(key), path))),
        )
    }
}

impl<'a> IntoDeserializer<'a, Objection> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Read<T> = Result<T, Objection>;

/// As in `serde_json`, a map's key may stand for a number or a boolean.
macro_rules! scalars {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
            let Self::Key(key) = self else {
                return self.deserialize_any(visitor);
            };
            let scalar: Value = serde_json::from_str(key).map_err(de::Error::custom)?;
            scalar.$method(visitor).map_err(de::Error::custom)
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Objection;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self {
            Self::Value(Value::Object(members), path) => {
                visitor.visit_map(Self::members(members, path))
            }
            Self::Value(Value::Array(elements), path) => {
                let part = |(index, element)| Self::part(element, Step::Index(index), path);
                visitor.visit_seq(SeqDeserializer::new((0..).zip(elements).map(part)))
            }
            Self::Value(scalar, _) => scalar.deserialize_any(visitor).map_err(de::Error::custom),
            Self::Key(key) => visitor.visit_borrowed_str(key),
            Self::Swapped => visitor.visit_newtype_struct(Self::Bytes),
            Self::Bytes => visitor.visit_bytes(b"\xff"),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self {
            Self::Value(Value::Null, _) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        match self {
            Self::Value(Value::Object(members), path) => {
                visitor.visit_enum(MapAccessDeserializer::new(Self::members(members, path)))
            }
            Self::Value(Value::String(name), _) => {
                visitor.visit_enum(name.as_str().into_deserializer())
            }
            Self::Key(name) => visitor.visit_enum(name.into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    scalars!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    scalars!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    scalars!(deserialize_f32 deserialize_f64 deserialize_bool);

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}
