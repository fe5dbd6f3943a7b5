package twinstep;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What is compared after each step. Every part is optional, and each method returns this. */
public final class Observation {
  final Map<String, Object> vars = new LinkedHashMap<>();
  String at;
  List<String> offered = List.of();
  List<String> output = List.of();
  String ending;

  /** Starts with nothing in it. */
  public Observation() {}

  /** Adds one variable. */
  public Observation put(String name, Object value) {
    if (vars.containsKey(Objects.requireNonNull(name, "a variable's name"))) {
      throw new IllegalArgumentException("variable " + name + " is given twice");
    }
    vars.put(name, value);
    return this;
  }

  /** Adds each entry of a map, or each field of a record or other object, as a variable. */
  public Observation putAll(Object variables) {
    Fields.members(variables).forEach(this::put);
    return this;
  }

  /** Names the place. */
  public Observation at(String place) {
    at = place;
    return this;
  }

  /** Lists the ids of the choices on offer. */
  public Observation offered(List<String> ids) {
    offered = List.copyOf(ids);
    return this;
  }

  /** Lists what the last choice produced. */
  public Observation output(List<String> lines) {
    output = List.copyOf(lines);
    return this;
  }

  /** Names the ending. Null or empty means that the game goes on. */
  public Observation ending(String name) {
    ending = name;
    return this;
  }
}
