package twinstep;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns what {@link Json} read into the type that the game asks for, or throws. */
final class Inputs {
  private Inputs() {}

  static Object read(Object value, Type type) {
    if (type instanceof WildcardType wildcard) {
      return read(value, wildcard.getUpperBounds()[0]);
    }
    if (type instanceof TypeVariable<?> variable) {
      return read(value, variable.getBounds()[0]);
    }
    Class<?> raw = rawClass(type);
    if (value == null && !raw.isPrimitive()) {
      return null;
    }
    Object result = value == null ? null : convert(value, type, raw);
    if (result == null) {
      throw new IllegalArgumentException(
          "the input " + Json.write(value) + " does not fit " + type.getTypeName());
    }
    return result;
  }

  /** Returns null if the value does not fit. */
  private static Object convert(Object value, Type type, Class<?> raw) {
    Class<?> boxed = MethodType.methodType(raw).wrap().returnType();
    if (value instanceof List<?> list && raw.isArray()) {
      return array(list, type instanceof GenericArrayType generic ? generic : null, raw);
    }
    if (value instanceof List<?> list && raw.isInstance(list)) {
      var elements = new ArrayList<Object>();
      list.forEach(element -> elements.add(read(element, argument(type, 0))));
      return elements;
    }
    if (value instanceof Map<?, ?> map && raw.isInstance(map)) {
      var members = new LinkedHashMap<Object, Object>();
      map.forEach((key, member) -> members.put(key(key, type), read(member, argument(type, 1))));
      return members;
    }
    if (value instanceof Map<?, ?> map) {
      return raw.isPrimitive() || raw.isInterface() ? null : object(map, raw);
    }
    if (boxed.isInstance(value)) {
      return value;
    }
    if (value instanceof String name && raw.isEnum()) {
      var constants = new LinkedHashMap<String, Object>();
      for (Object constant : raw.getEnumConstants()) {
        constants.put(((Enum<?>) constant).name(), constant);
      }
      return lookUp(constants, name);
    }
    if (value instanceof String text && boxed == Character.class) {
      return text.length() == 1 ? (Object) text.charAt(0) : null;
    }
    if (value instanceof Double real) {
      return boxed == Float.class ? (Object) real.floatValue() : null;
    }
    return value instanceof Number whole ? integer(whole, boxed) : null;
  }

  private static Object key(Object key, Type map) {
    Object result = read(key, argument(map, 0));
    if (!key.equals(result)) {
      throw new IllegalArgumentException(map.getTypeName() + " must have String keys");
    }
    return result;
  }

  /** Returns the integer as another type of number, or null if that would change it. */
  private static Object integer(Number whole, Class<?> boxed) {
    var exact = new BigDecimal(whole.toString());
    if (boxed == BigInteger.class) {
      return exact.toBigInteger();
    }
    Map<Class<?>, Number> narrowed =
        Map.of(
            Byte.class, whole.byteValue(),
            Short.class, whole.shortValue(),
            Integer.class, whole.intValue(),
            Float.class, whole.floatValue(),
            Double.class, whole.doubleValue());
    Number result = narrowed.get(boxed);
    boolean same = result != null && new BigDecimal(result.doubleValue()).compareTo(exact) == 0;
    return same ? result : null;
  }

  private static Object array(List<?> list, GenericArrayType generic, Class<?> raw) {
    Type element = generic == null ? raw.getComponentType() : generic.getGenericComponentType();
    Object array = Array.newInstance(raw.getComponentType(), list.size());
    for (int i = 0; i < list.size(); i++) {
      if (element != byte.class) {
        Array.set(array, i, read(list.get(i), element));
      } else if (list.get(i) instanceof Long number && number >= 0 && number <= 255) {
        Array.set(array, i, number.byteValue());
      } else {
        return null;
      }
    }
    return array;
  }

  private static Object object(Map<?, ?> members, Class<?> type) {
    Map<String, Field> fields = Fields.of(type);
    var values = new HashMap<Field, Object>();
    for (Map.Entry<?, ?> member : members.entrySet()) {
      Field field = lookUp(fields, (String) member.getKey());
      if (field == null || values.containsKey(field)) {
        throw new IllegalArgumentException(
            type.getName() + " has no field of its own for the input's member " + member.getKey());
      }
      values.put(field, read(member.getValue(), field.getGenericType()));
    }
    try {
      Object result = construct(type, List.copyOf(fields.values()), values);
      if (!type.isRecord()) {
        for (Map.Entry<Field, Object> value : values.entrySet()) {
          value.getKey().set(result, value.getValue());
        }
      }
      return result;
    } catch (ReflectiveOperationException error) {
      throw new IllegalArgumentException("cannot make a " + type.getName() + " of an input", error);
    }
  }

  /** Calls the constructor that takes nothing, or else the one that takes each field in order. */
  private static Object construct(Class<?> type, List<Field> fields, Map<Field, Object> values)
      throws ReflectiveOperationException {
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      if (constructor.getParameterCount() == 0 && !type.isRecord()) {
        constructor.setAccessible(true);
        return constructor.newInstance();
      }
    }
    var types = new Class<?>[fields.size()];
    var arguments = new Object[fields.size()];
    for (int i = 0; i < types.length; i++) {
      types[i] = fields.get(i).getType();
      Object zero = Array.get(Array.newInstance(types[i], 1), 0);
      arguments[i] = values.getOrDefault(fields.get(i), zero);
    }
    Constructor<?> constructor = type.getDeclaredConstructor(types);
    constructor.setAccessible(true);
    return constructor.newInstance(arguments);
  }

  /** Returns the entry of that name, or else the only one of that name in any case, or null. */
  private static <T> T lookUp(Map<String, T> entries, String name) {
    if (entries.containsKey(name)) {
      return entries.get(name);
    }
    List<String> alike = entries.keySet().stream().filter(name::equalsIgnoreCase).toList();
    return alike.size() == 1 ? entries.get(alike.get(0)) : null;
  }

  private static Type argument(Type type, int index) {
    return type instanceof ParameterizedType generic
        ? generic.getActualTypeArguments()[index]
        : Object.class;
  }

  private static Class<?> rawClass(Type type) {
    if (type instanceof ParameterizedType generic) {
      return rawClass(generic.getRawType());
    }
    if (type instanceof GenericArrayType array) {
      return rawClass(array.getGenericComponentType()).arrayType();
    }
    return type instanceof Class<?> raw ? raw : Object.class;
  }
}
