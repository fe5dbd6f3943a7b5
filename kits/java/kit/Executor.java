package twinstep;

import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Carries out the instructions of the execute op on a game. */
final class Executor<C> {
  private final Game<C> game;
  private final boolean listsChoices;
  private final Function<String, C> readChoice;
  private final Packer packer = new Packer();
  private final Map<Object, Object> saves = new HashMap<>();
  private Seen last;
  private boolean stopped;

  /** What the last observation allows. */
  private record Seen(List<String> offered, boolean ended) {}

  Executor(Game<C> game, boolean listsChoices, Function<String, C> readChoice) {
    this.game = game;
    this.listsChoices = listsChoices;
    this.readChoice = readChoice;
    var methods = Arrays.stream(game.getClass().getMethods()).map(Method::getName).toList();
    if (!canSave() && methods.containsAll(List.of("save", "restore"))) {
      throw new IllegalArgumentException(
          "the game has save and restore, but they go untested unless it implements Saveable");
    }
  }

  boolean canSave() {
    return game instanceof Saveable;
  }

  void load(String program) throws Exception {
    game.load(program);
  }

  List<Object> execute(List<?> instructions, boolean marks) throws Exception {
    var answers = new ArrayList<Object>();
    Marks.recording = marks;
    try {
      for (Object instruction : instructions) {
        carryOut((List<?>) instruction, answers);
      }
    } finally {
      Marks.recording = false;
    }
    return answers;
  }

  private void carryOut(List<?> instruction, List<Object> answers) throws Exception {
    var name = (String) instruction.get(0);
    if (stopped && !name.equals("resume")) {
      if (name.equals("observe") || name.equals("export")) {
        answers.add(null);
      }
      return;
    }
    Object operand = instruction.size() > 1 ? instruction.get(1) : null;
    switch (name) {
      case "resume" -> {
        stopped = false;
        Marks.drain();
      }
      case "reset" -> reset(new BigInteger(operand.toString()));
      case "observe" -> answers.add(observe());
      case "take" -> take((String) operand);
      case "pick" -> pick((Long) operand);
      case "save" -> saves.put(operand, saveable().save());
      case "restore" -> {
        last = null;
        saveable().restore(saves.get(operand));
      }
      case "export" -> answers.add(Collections.singletonMap("save", exported(saves.get(operand))));
      case "import" -> saves.put(operand, imported(instruction.get(2)));
      default -> throw new IllegalArgumentException("unknown instruction " + name);
    }
  }

  private void reset(BigInteger seed) throws Exception {
    last = null;
    if (seed.signum() > 0 && seed.bitLength() == Long.SIZE) {
      game.resetUnsigned(seed.longValue());
    } else {
      game.reset(seed.longValueExact());
    }
  }

  private void pick(long number) throws Exception {
    if (last.offered.isEmpty()) {
      stopped = true;
    } else {
      take(last.offered.get((int) (number % last.offered.size())));
    }
  }

  private void take(String choice) throws Exception {
    stopped = last != null && (listsChoices ? !last.offered.contains(choice) : last.ended);
    if (!stopped) {
      last = null;
      game.choose(readChoice.apply(choice));
    }
  }

  private Map<String, Object> observe() throws Exception {
    Observation seen = game.observe();
    boolean ended = seen.ending != null && !seen.ending.isEmpty();
    last = new Seen(listsChoices && !ended ? seen.offered : List.of(), ended);
    var answer = new HashMap<String, Object>();
    answer.put("vars", packer.pack(seen.vars));
    if (seen.at != null) {
      answer.put("at", seen.at);
    }
    if (!last.offered.isEmpty()) {
      answer.put("offered", last.offered);
    }
    if (!seen.output.isEmpty()) {
      answer.put("output", seen.output);
    }
    if (ended) {
      answer.put("ending", seen.ending);
    }
    if (Marks.recording) {
      answer.put("marks", Marks.drain());
    }
    return answer;
  }

  @SuppressWarnings("unchecked") // A slot only ever holds what this game's save returned.
  private Saveable<Object> saveable() {
    return (Saveable<Object>) game;
  }

  /** Bytes go in a list, so that import can tell them from text. */
  private static Object exported(Object saved) {
    if (saved instanceof byte[] bytes) {
      return List.of(Base64.getEncoder().encodeToString(bytes));
    }
    return saved instanceof String ? saved : null;
  }

  private static Object imported(Object value) {
    return value instanceof List<?> list ? Base64.getDecoder().decode((String) list.get(0)) : value;
  }
}
