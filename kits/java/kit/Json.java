package twinstep;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads and writes JSON, as null, Boolean, Long, BigInteger, Double, String, List and Map. */
final class Json {
  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  /** Reads one value. An integer is never rounded: it is a BigInteger if it does not fit a Long. */
  static Object parse(String text) {
    var reader = new Json(text);
    Object value = reader.value();
    reader.skipSpace();
    if (reader.at < text.length()) {
      throw reader.malformed();
    }
    return value;
  }

  /** Writes one value, on one line. */
  static String write(Object value) {
    var out = new StringBuilder();
    write(value, out);
    return out.toString();
  }

  /** Throws for a string that UTF-8 cannot hold, in which Java would put a question mark. */
  static void refuseUnpairedSurrogate(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && Character.isBmpCodePoint(text.codePointAt(i++))) {
        throw new IllegalArgumentException("a string has an unpaired surrogate");
      }
    }
  }

  private static void write(Object value, StringBuilder out) {
    String separator = "";
    if (value instanceof String string) {
      writeString(string, out);
    } else if (value instanceof List<?> list) {
      out.append('[');
      for (Object element : list) {
        write(element, out.append(separator));
        separator = ",";
      }
      out.append(']');
    } else if (value instanceof Map<?, ?> map) {
      out.append('{');
      for (Map.Entry<?, ?> member : map.entrySet()) {
        write(member.getKey(), out.append(separator));
        write(member.getValue(), out.append(':'));
        separator = ",";
      }
      out.append('}');
    } else {
      out.append(value);
    }
  }

  private static void writeString(String string, StringBuilder out) {
    refuseUnpairedSurrogate(string);
    out.append('"');
    int start = 0;
    for (int i = 0; i < string.length(); i++) {
      char unit = string.charAt(i);
      if (unit < ' ' || unit == '"' || unit == '\\') {
        out.append(string, start, i).append("\\u").append(HexFormat.of().toHexDigits(unit));
        start = i + 1;
      }
    }
    out.append(start == 0 ? string : string.substring(start)).append('"');
  }

  private Object value() {
    if (skip("{")) {
      var members = new LinkedHashMap<String, Object>();
      while (hasMore("}", members.isEmpty())) {
        expect("\"");
        String key = string();
        expect(":");
        members.put(key, value());
      }
      return members;
    }
    if (skip("[")) {
      var elements = new ArrayList<Object>();
      while (hasMore("]", elements.isEmpty())) {
        elements.add(value());
      }
      return elements;
    }
    if (skip("\"")) {
      return string();
    }
    if (skip("true")) {
      return true;
    }
    if (skip("false")) {
      return false;
    }
    return skip("null") ? null : number();
  }

  private boolean hasMore(String closing, boolean first) {
    if (skip(closing)) {
      return false;
    }
    if (!first) {
      expect(",");
    }
    return true;
  }

  private Object number() {
    int start = at;
    boolean whole = true;
    for (; at < text.length() && "0123456789+-.eE".indexOf(text.charAt(at)) >= 0; at++) {
      whole &= ".eE".indexOf(text.charAt(at)) < 0;
    }
    String digits = text.substring(start, at);
    try {
      if (!whole) {
        return Double.valueOf(digits);
      }
      var integer = new BigInteger(digits);
      return integer.bitLength() < Long.SIZE ? (Object) integer.longValue() : integer;
    } catch (NumberFormatException error) {
      throw malformed();
    }
  }

  /** Reads the rest of a string, after its opening quote. */
  private String string() {
    var out = new StringBuilder();
    for (char unit = next(); unit != '"'; unit = next()) {
      out.append(unit == '\\' ? escaped() : unit);
    }
    return out.toString();
  }

  private char escaped() {
    char letter = next();
    if (letter == 'u') {
      return (char) HexFormat.fromHexDigits("" + next() + next() + next() + next());
    }
    int index = "\"\\/bfnrt".indexOf(letter);
    if (index < 0) {
      throw malformed();
    }
    return "\"\\/\b\f\n\r\t".charAt(index);
  }

  private char next() {
    if (at == text.length()) {
      throw malformed();
    }
    return text.charAt(at++);
  }

  private void expect(String token) {
    if (!skip(token)) {
      throw malformed();
    }
  }

  private boolean skip(String token) {
    skipSpace();
    boolean found = text.startsWith(token, at);
    if (found) {
      at += token.length();
    }
    return found;
  }

  private void skipSpace() {
    while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
      at++;
    }
  }

  private IllegalArgumentException malformed() {
    return new IllegalArgumentException("malformed JSON at character " + (at + 1));
  }
}
