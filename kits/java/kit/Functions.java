package twinstep;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Plain functions as a game, in which each choice is [name, arguments]. */
final class Functions implements Game<List<?>> {
  private final Object owner;
  private final Map<String, Method> byName = new TreeMap<>();
  private Observation outcome = new Observation();

  Functions(Object owner) {
    this.owner = owner;
    Class<?> type = owner instanceof Class<?> given ? given : owner.getClass();
    for (Method method : type.getDeclaredMethods()) {
      int modifiers = method.getModifiers();
      boolean callable = type != owner || Modifier.isStatic(modifiers);
      if (!callable || !Modifier.isPublic(modifiers) || method.isSynthetic() || isMain(method)) {
        continue;
      }
      Named named = method.getAnnotation(Named.class);
      String name = named == null ? method.getName() : named.value();
      if (byName.put(name, method) != null) {
        throw new IllegalArgumentException("two functions are named " + name + "; use @Named");
      }
      method.setAccessible(true);
    }
  }

  private static boolean isMain(Method method) {
    return method.getName().equals("main") && method.getReturnType() == void.class;
  }

  List<String> names() {
    return List.copyOf(byName.keySet());
  }

  @Override
  public void load(String program) {}

  @Override
  public void reset(long seed) {
    outcome = new Observation();
  }

  @Override
  public void resetUnsigned(long bits) {
    reset(bits);
  }

  @Override
  public Observation observe() {
    return outcome;
  }

  @Override
  public void choose(List<?> call) throws IllegalAccessException {
    var name = (String) call.get(0);
    Method function = byName.get(name);
    if (function == null) {
      throw new IllegalArgumentException("no function " + name);
    }
    // Arguments that do not fit are the adapter's error, and must not pass for a throw.
    var given = (List<?>) call.get(1);
    Type[] types = function.getGenericParameterTypes();
    if (given.size() != types.length) {
      throw new IllegalArgumentException("wrong number of arguments for " + name);
    }
    var arguments = new Object[types.length];
    for (int i = 0; i < types.length; i++) {
      arguments[i] = Inputs.read(given.get(i), types[i]);
    }
    try {
      outcome = new Observation().put("result", function.invoke(owner, arguments));
    } catch (InvocationTargetException thrown) {
      // Nor must a missing class, a lack of memory or Kotlin's TODO().
      if (thrown.getCause() instanceof Error error) {
        throw error;
      }
      Marks.mark("twinstep.thrown", thrown.getCause().toString());
      outcome = new Observation().put("threw", true);
    }
  }
}
