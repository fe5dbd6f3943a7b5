package twinstep;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes MessagePack in the shortest encodings, since equal bytes compare fastest. */
final class Packer {
  private static final int MAX_DEPTH = 200;
  private static final Set<String> KOTLIN_UNSIGNED =
      Set.of("kotlin.UByte", "kotlin.UShort", "kotlin.UInt", "kotlin.ULong");

  private byte[] bytes = new byte[64];
  private int size;
  private String variable;

  /** Returns the packed value in base64, or throws an error that names the variable. */
  String pack(Object value) {
    size = 0;
    variable = null;
    try {
      write(value, 0);
    } catch (IllegalArgumentException error) {
      if (variable == null) {
        throw error;
      }
      throw new IllegalArgumentException("variable " + variable + ": " + error.getMessage());
    }
    return Base64.getEncoder().encodeToString(Arrays.copyOf(bytes, size));
  }

  private void write(Object value, int depth) {
    if (value == null) {
      put(0xc0, 0, 0);
    } else if (value instanceof Boolean truth) {
      put(truth ? 0xc3 : 0xc2, 0, 0);
    } else if (value instanceof Integer
        || value instanceof Long
        || value instanceof Short
        || value instanceof Byte) {
      writeInteger(((Number) value).longValue());
    } else if (value instanceof Double || value instanceof Float) {
      put(0xcb, Double.doubleToLongBits(((Number) value).doubleValue()), 8);
    } else if (value instanceof String || value instanceof Character) {
      writeString(value.toString());
    } else if (value instanceof Enum<?> constant) {
      Fields.refuseState(constant);
      writeString(constant.name());
    } else if (value.getClass() == BigInteger.class
        || KOTLIN_UNSIGNED.contains(value.getClass().getName())) {
      writeWide(new BigInteger(value.toString()));
    } else if (depth == MAX_DEPTH) {
      throw new IllegalArgumentException("a value contains itself, or is nested over 200 deep");
    } else {
      writeContainer(value, depth + 1);
    }
  }

  private void writeContainer(Object value, int depth) {
    if (value instanceof byte[] numbers) {
      extension(2, numbers.length).put(numbers);
    } else if (value instanceof short[] numbers) {
      extension(3, numbers.length * Short.BYTES).asShortBuffer().put(numbers);
    } else if (value instanceof int[] numbers) {
      extension(5, numbers.length * Integer.BYTES).asIntBuffer().put(numbers);
    } else if (value instanceof long[] numbers) {
      extension(7, numbers.length * Long.BYTES).asLongBuffer().put(numbers);
    } else if (value instanceof float[] numbers) {
      extension(9, numbers.length * Float.BYTES).asFloatBuffer().put(numbers);
    } else if (value instanceof double[] numbers) {
      extension(10, numbers.length * Double.BYTES).asDoubleBuffer().put(numbers);
    } else if (value instanceof List<?> list) {
      Fields.refuseExtras(list.getClass());
      writeContainer(list.toArray(), depth);
    } else if (value.getClass().isArray()) {
      int length = Array.getLength(value);
      putCount(0x90, 0xdc, length);
      for (int i = 0; i < length; i++) {
        write(Array.get(value, i), depth);
      }
    } else {
      Map<String, Object> members = Fields.members(value);
      putCount(0x80, 0xde, members.size());
      for (Map.Entry<String, Object> member : members.entrySet()) {
        if (depth == 1) {
          variable = member.getKey();
        }
        writeString(member.getKey());
        write(member.getValue(), depth);
      }
    }
  }

  private void writeInteger(long number) {
    if (number >= -32 && number < 128) {
      put((int) number, 0, 0);
      return;
    }
    int bits = Long.SIZE - Long.numberOfLeadingZeros(number < 0 ? ~number << 1 : number);
    int order = bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3;
    put((number < 0 ? 0xd0 : 0xcc) + order, number, 1 << order);
  }

  private void writeWide(BigInteger number) {
    if (number.bitLength() < Long.SIZE) {
      writeInteger(number.longValue());
    } else if (number.signum() > 0 && number.bitLength() == Long.SIZE) {
      put(0xcf, number.longValue(), 8);
    } else {
      byte[] digits = number.toString().getBytes(UTF_8);
      extension(0, digits.length).put(digits);
    }
  }

  private void writeString(String text) {
    Json.refuseUnpairedSurrogate(text);
    byte[] encoded = text.getBytes(UTF_8);
    if (encoded.length < 32) {
      put(0xa0 | encoded.length, 0, 0);
    } else {
      putLength(0xd9, encoded.length);
    }
    extend(encoded.length).put(encoded);
  }

  /** Writes an ext's header, and returns the space for its content. */
  private ByteBuffer extension(int type, int length) {
    if (length <= 16 && Integer.bitCount(length) == 1) {
      put(0xd4 + Integer.numberOfTrailingZeros(length), 0, 0);
    } else {
      putLength(0xc7, length);
    }
    put(type, 0, 0);
    return extend(length).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** The tags for lengths of 16 and 32 bits follow the one for 8. */
  private void putLength(int tag8, int length) {
    int order = length <= 0xff ? 0 : length <= 0xffff ? 1 : 2;
    put(tag8 + order, length, 1 << order);
  }

  private void putCount(int shortTag, int tag16, int count) {
    if (count < 16) {
      put(shortTag | count, 0, 0);
    } else if (count <= 0xffff) {
      put(tag16, count, 2);
    } else {
      put(tag16 + 1, count, 4);
    }
  }

  /** Writes a tag, and then the low {@code width} bytes of a number, the highest first. */
  private void put(int tag, long number, int width) {
    reserve(1 + width);
    bytes[size++] = (byte) tag;
    for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
      bytes[size++] = (byte) (number >> shift);
    }
  }

  private ByteBuffer extend(int length) {
    reserve(length);
    size += length;
    return ByteBuffer.wrap(bytes, size - length, length);
  }

  private void reserve(int length) {
    if (length > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(2 * bytes.length, Math.addExact(size, length)));
    }
  }
}
