//! Packing any `Serialize` value as MessagePack, in the shape that `serde_json` would give it.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::ser::{self, Serialize};
use serde_json::Value;

const MAX_DEPTH: usize = 200;
const WIDE_INTEGER: u8 = 0;
const UINT8_ARRAY: u8 = 2;
const FLOAT32_ARRAY: u8 = 9;
const FLOAT64_ARRAY: u8 = 10;
/// Other kits most often hold a shorter list of floats, such as a position, as a plain list.
const MIN_ARRAY: usize = 16;

/// Why a value cannot be reported, and where in it the trouble is.
#[derive(Clone, Debug)]
pub struct PackError {
    path: String,
    cause: String,
}

impl PackError {
    fn within(mut self, step: impl Display) -> Self {
        self.path = format!("{step}{}", self.path);
        self
    }
}

impl Display for PackError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.path, self.cause)
    }
}

impl std::error::Error for PackError {}

impl ser::Error for PackError {
    fn custom<T: Display>(cause: T) -> Self {
        let (path, cause) = (String::new(), cause.to_string());
        Self { path, cause }
    }
}

type Packed<T = ()> = Result<T, PackError>;

fn refuse<T>(cause: impl Display) -> Packed<T> {
    Err(ser::Error::custom(cause))
}

/// The bytes that the kit sends for a value. Equal maps give equal bytes, whatever their order.
pub fn pack<T: Serialize + ?Sized>(value: &T) -> Packed<Vec<u8>> {
    let mut packer = Packer::default();
    value.serialize(&mut packer)?;
    Ok(packer.bytes)
}

#[derive(Default)]
struct Packer {
    bytes: Vec<u8>,
    depth: usize,
    /// How many `f32` have been written. They are widened, so that every kit gives the same bytes.
    singles: usize,
    /// The names so far of the fields of each open struct.
    fields: Vec<&'static str>,
}

impl Packer {
    /// Writes `value` in as few of 1, 2, 4 or 8 bytes as would hold `span`. The code is that for
    /// 1 byte, and the other three follow it.
    fn sized(&mut self, code: u8, value: u64, span: u64) {
        let power = (0..3).find(|power| span >> (8 << power) == 0).unwrap_or(3);
        self.bytes.push(code + power);
        self.bytes.extend(&value.to_be_bytes()[8 - (1 << power)..]);
    }

    fn integer(&mut self, value: i128) {
        match (u64::try_from(value), i64::try_from(value)) {
            (_, Ok(-32..=127)) => self.bytes.push(value as u8),
            (Ok(value), _) => self.sized(0xcc, value, value),
            (_, Ok(value)) => self.sized(0xd0, value as u64, (!value as u64) << 1),
            _ => self.extension(WIDE_INTEGER, value.to_string().as_bytes()),
        }
    }

    fn text(&mut self, text: &str) {
        match text.len() as u64 {
            size @ 0..=31 => self.bytes.push(0xa0 + size as u8),
            size => self.sized(0xd9, size, size),
        }
        self.bytes.extend(text.as_bytes());
    }

    fn extension(&mut self, code: u8, data: &[u8]) {
        match data.len() as u64 {
            size @ (1 | 2 | 4 | 8 | 16) => self.bytes.push(0xd4 + size.ilog2() as u8),
            size => self.sized(0xc7, size, size),
        }
        self.bytes.push(code);
        self.bytes.extend(data);
    }

    /// Opens a list or a map. That of an enum's variant goes inside a map of one member.
    fn open(&mut self, variant: Option<&str>) -> Packed<Compound<'_>> {
        let outer_depth = self.depth;
        if let Some(variant) = variant {
            self.bytes.push(0x81);
            self.text(variant);
            self.depth += 1;
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return refuse(format_args!("nested more than {MAX_DEPTH} deep"));
        }
        Ok(Compound {
            start: self.bytes.len(),
            singles_before: self.singles,
            first_field: self.fields.len(),
            packer: self,
            outer_depth,
            count: 0,
            entries: Vec::new(),
        })
    }
}

/// A list or map under way. Its header is put in front once its length is known.
struct Compound<'a> {
    packer: &'a mut Packer,
    outer_depth: usize,
    start: usize,
    singles_before: usize,
    first_field: usize,
    count: usize,
    /// A map's keys, each with the place of its key and value in the bytes.
    entries: Vec<(String, Range<usize>)>,
}

impl Compound<'_> {
    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Packed {
        let index = self.count;
        self.count += 1;
        let packed = value.serialize(&mut *self.packer);
        packed.map_err(|error| error.within(format_args!("[{index}]")))
    }

    fn member<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Packed {
        self.count += 1;
        self.packer.text(name);
        let packed = value.serialize(&mut *self.packer);
        packed.map_err(|error| error.within(format_args!(".{name}")))
    }

    /// Serde writes a name twice for a field that is named as its enum's tag, or as another field.
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Packed {
        if self.packer.fields[self.first_field..].contains(&name) {
            return refuse(format_args!("two members are named {name}"));
        }
        self.packer.fields.push(name);
        self.member(name, value)
    }

    fn close_list(mut self) -> Packed {
        if self.count >= MIN_ARRAY && self.make_array() {
            self.packer.depth = self.outer_depth;
            return Ok(());
        }
        self.close(0x90, 0xdc)
    }

    /// Rewrites a list of floats as an array, which the harness reads much faster.
    fn make_array(&mut self) -> bool {
        let elements = self.packer.bytes[self.start..].chunks_exact(9);
        if elements.len() != self.count || elements.clone().any(|each| each[0] != 0xcb) {
            return false;
        }
        let floats = elements.map(|each| f64::from_be_bytes(std::array::from_fn(|i| each[i + 1])));
        let (code, data): (_, Vec<u8>) = if self.packer.singles - self.singles_before == self.count
        {
            let narrow = |float| (float as f32).to_le_bytes();
            (FLOAT32_ARRAY, floats.flat_map(narrow).collect())
        } else {
            (FLOAT64_ARRAY, floats.flat_map(f64::to_le_bytes).collect())
        };
        self.packer.bytes.truncate(self.start);
        self.packer.extension(code, &data);
        true
    }

    fn close_struct(self) -> Packed {
        self.packer.fields.truncate(self.first_field);
        self.close(0x80, 0xde)
    }

    fn close_map(mut self) -> Packed {
        self.entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        if let Some(pair) = self.entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return refuse(format_args!("two members are named {}", pair[0].0));
        }
        let unsorted = self.packer.bytes.split_off(self.start);
        for (_, place) in &self.entries {
            self.packer.bytes.extend(&unsorted[place.clone()]);
        }
        self.close_struct()
    }

    /// `short` holds a length below 16 in itself, and `long` takes one of 16 bits.
    fn close(self, short: u8, long: u8) -> Packed {
        let (packer, count) = (self.packer, self.count as u64);
        let end = packer.bytes.len();
        match count {
            0..=15 => packer.bytes.push(short + count as u8),
            _ => packer.sized(long - 1, count, count.max(256)),
        }
        let header = packer.bytes.len() - end;
        packer.bytes[self.start..].rotate_right(header);
        packer.depth = self.outer_depth;
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method(self, value: $kind) -> Packed {
            self.integer(value.into());
            Ok(())
        }
    )*};
}

impl<'a> ser::Serializer for &'a mut Packer {
    type Ok = ();
    type Error = PackError;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    integers!(serialize_i128: i128);

    fn serialize_u128(self, value: u128) -> Packed {
        match i128::try_from(value) {
            Ok(value) => self.integer(value),
            Err(_) => self.extension(WIDE_INTEGER, value.to_string().as_bytes()),
        }
        Ok(())
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Packed {
        self.singles += 1;
        self.serialize_f64(value.into())
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Packed {
        let mut packed = [0xcb; 9];
        packed[1..].copy_from_slice(&value.to_be_bytes());
        self.bytes.extend_from_slice(&packed);
        Ok(())
    }

    fn serialize_bool(self, value: bool) -> Packed {
        self.bytes.push(if value { 0xc3 } else { 0xc2 });
        Ok(())
    }

    fn serialize_char(self, value: char) -> Packed {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Packed {
        self.text(value);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Packed {
        self.extension(UINT8_ARRAY, value);
        Ok(())
    }

    fn serialize_none(self) -> Packed {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Packed {
        let start = self.bytes.len();
        value.serialize(&mut *self)?;
        // A null of any other type, such as JSON's, means what `None` means.
        if self.bytes[start..] == [0xc0]
            && (std::mem::size_of_val(value) == 0
                || std::any::type_name::<T>().contains("::option::Option<"))
        {
            return refuse("Some of a null would look like None; report an enum of your own");
        }
        Ok(())
    }

    fn serialize_unit(self) -> Packed {
        self.bytes.push(0xc0);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Packed {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Packed {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Packed {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Packed {
        let mut map = self.open(None)?;
        map.member(variant, value)?;
        map.close_struct()
    }

    fn serialize_seq(self, _: Option<usize>) -> Packed<Compound<'a>> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Packed<Compound<'a>> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Packed<Compound<'a>> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Packed<Compound<'a>> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Packed<Compound<'a>> {
        self.open(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Packed<Compound<'a>> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Packed<Compound<'a>> {
        self.open(Some(variant))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Packed {
        // Serde presents a set as a list, so only the type's name tells that its order is chance.
        let container = std::any::type_name::<I>().split('<').next();
        if container.is_some_and(|name| name.ends_with("::HashSet")) {
            return refuse("a HashSet has no order; report a BTreeSet or a sorted Vec");
        }
        let mut list = self.open(None)?;
        for element in elements {
            list.element(&element)?;
        }
        list.close_list()
    }
}

macro_rules! compound {
    ($kind:ident, $method:ident($($name:ident)?), $add:ident, $close:ident) => {
        impl ser::$kind for Compound<'_> {
            type Ok = ();
            type Error = PackError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Packed {
                self.$add($($name,)? value)
            }

            fn end(self) -> Packed {
                self.$close()
            }
        }
    };
}

compound!(SerializeSeq, serialize_element(), element, close_list);
compound!(SerializeTuple, serialize_element(), element, close_list);
compound!(SerializeTupleStruct, serialize_field(), element, close_list);
compound!(
    SerializeTupleVariant,
    serialize_field(),
    element,
    close_list
);
compound!(SerializeStruct, serialize_field(name), field, close_struct);
compound!(
    SerializeStructVariant,
    serialize_field(name),
    field,
    close_struct
);

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = PackError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Packed {
        let name = match serde_json::to_value(key) {
            Ok(Value::String(name)) => name,
            Ok(Value::Number(number)) if !number.is_f64() => number.to_string(),
            _ => return refuse("a map's keys must be strings or integers"),
        };
        self.entries.push((name, 0..0));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Packed {
        let Some((name, _)) = self.entries.pop() else {
            return refuse("a map's value has no key");
        };
        let first = self.packer.bytes.len() - self.start;
        self.member(&name, value)?;
        let end = self.packer.bytes.len() - self.start;
        self.entries.push((name, first..end));
        Ok(())
    }

    fn end(self) -> Packed {
        self.close_map()
    }
}
