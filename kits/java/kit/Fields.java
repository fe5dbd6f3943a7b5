package twinstep;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The fields of the game's own types. Private ones count, or state would go uncompared. */
final class Fields {
  private static final Pattern LIBRARY =
      Pattern.compile("(javax?|jdk|sun|com\\.sun|kotlinx?)\\..*");
  private static final Map<Class<?>, Map<String, Field>> BY_NAME = new ConcurrentHashMap<>();
  private static final Map<Class<?>, List<Field>> OWN = new ConcurrentHashMap<>();

  private Fields() {}

  /** Returns a type's fields by name, or throws if they are not all that it holds. */
  static Map<String, Field> of(Class<?> type) {
    return BY_NAME.computeIfAbsent(type, Fields::find);
  }

  /** Returns the entries of a map, or the fields of any other object. */
  static Map<String, Object> members(Object value) {
    var members = new LinkedHashMap<String, Object>();
    if (!(value instanceof Map<?, ?> map)) {
      of(value.getClass()).forEach((name, field) -> members.put(name, get(field, value)));
      return members;
    }
    if (map instanceof IdentityHashMap || map instanceof Properties) {
      throw refusal(map.getClass(), "may hold more than its keys show; copy it into a HashMap");
    }
    refuseExtras(map.getClass());
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      if (!(entry.getKey() instanceof String key)) {
        throw new IllegalArgumentException("the key " + entry.getKey() + " is no string");
      }
      members.put(key, entry.getValue());
    }
    return members;
  }

  /** Refuses a list or map whose class adds a field, which its elements do not show. */
  static void refuseExtras(Class<?> collection) {
    for (Field field : own(collection)) {
      throw refusal(
          collection,
          "has the field "
              + field.getName()
              + ", which would not be compared; report a copy of its elements, and its fields");
    }
  }

  /** Refuses an enum that keeps state, which its name does not show. */
  static void refuseState(Enum<?> constant) {
    for (Field field : own(constant.getClass())) {
      if (!Modifier.isFinal(field.getModifiers())) {
        throw refusal(constant.getClass(), "can change its field " + field.getName());
      }
    }
  }

  private static Map<String, Field> find(Class<?> type) {
    Class<?> base = type;
    while (base != null && !isOfLibrary(base)) {
      base = base.getSuperclass();
    }
    boolean plain = base == Object.class || base == Record.class;
    if (!plain || base == type || type.isArray() || type.isSynthetic()) {
      throw refusal(type, "cannot be compared; use numbers, strings, a List or a Map");
    }
    // A Kotlin object keeps its properties in static fields.
    if (own(type).isEmpty() || isKotlinObject(type)) {
      throw refusal(type, "shows no state of its own; report a name or its values");
    }
    var fields = new LinkedHashMap<String, Field>();
    for (Field field : own(type)) {
      if (field.isSynthetic()) {
        throw refusal(type, "refers to what encloses it; make it a record or a static class");
      }
      if (!field.trySetAccessible()) {
        throw refusal(type, "is in a module that does not open its package");
      }
      Named named = field.getAnnotation(Named.class);
      String name = named == null ? field.getName() : named.value();
      if (fields.put(name, field) != null) {
        throw refusal(type, "has two fields named " + name);
      }
    }
    return fields;
  }

  /** Returns the instance fields that a type and its superclasses add to those of the library. */
  private static List<Field> own(Class<?> type) {
    return OWN.computeIfAbsent(
        type,
        owner -> {
          var fields = new ArrayList<Field>();
          for (; !isOfLibrary(owner); owner = owner.getSuperclass()) {
            fields.addAll(0, List.of(owner.getDeclaredFields()));
          }
          fields.removeIf(field -> Modifier.isStatic(field.getModifiers()));
          return fields;
        });
  }

  private static boolean isOfLibrary(Class<?> type) {
    return LIBRARY.matcher(type.getName()).matches();
  }

  private static boolean isKotlinObject(Class<?> type) {
    return Arrays.stream(type.getAnnotations())
            .anyMatch(note -> note.annotationType().getName().equals("kotlin.Metadata"))
        && Arrays.stream(type.getFields())
            .anyMatch(field -> field.getName().equals("INSTANCE") && field.getType() == type);
  }

  private static Object get(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException error) {
      throw new IllegalArgumentException(error);
    }
  }

  private static IllegalArgumentException refusal(Class<?> type, String reason) {
    return new IllegalArgumentException(type.getTypeName() + " " + reason);
  }
}
