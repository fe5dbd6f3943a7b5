import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static twinstep.Marks.mark;

import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import twinstep.EngineServer;
import twinstep.Game;
import twinstep.Named;
import twinstep.Observation;
import twinstep.Saveable;

/** The kit game, whose rules are in spec/kit-game.md. */
abstract class KitGame<C> implements Game<C> {
  private static final List<String> CHOICES =
      List.of("add marks flood print throw values bytes deep wait end".split(" "));
  private static final List<String> BUTTONS = List.of("abcdefghijklmnop".split(""));
  private static final String SCHEMA = "{\"title\":\"anything\"}";

  final int[] total = {0};
  String program;
  String at;
  Object input;
  private Number seed;
  private int looks;

  public static void main(String[] args) {
    EngineServer server =
        switch (System.getenv().getOrDefault("TWINSTEP_KIT_GAME", "listed")) {
          case "buttons" -> EngineServer.forButtons(new Masked(), "java", "kit/1", BUTTONS);
          case "inputs" ->
              EngineServer.forInputs(new Structured(), "java", "kit/1", SCHEMA, Object.class);
          case "functions" -> EngineServer.forFunctions(new Functions(), "java");
          default -> EngineServer.forGame(new Listed(), "java", "kit/1");
        };
    server.version("1").run();
  }

  @Override
  public void load(String text) {
    if (text.equals("refuse")) {
      throw new IllegalArgumentException("refused");
    }
    program = text;
  }

  @Override
  public void reset(long newSeed) {
    seed = newSeed;
    total[0] = 0;
    looks = 0;
    at = "start";
  }

  @Override
  public void resetUnsigned(long bits) {
    reset(bits);
    seed = new BigInteger(Long.toUnsignedString(bits));
  }

  @Override
  public Observation observe() {
    looks++;
    var seen = new Observation().at(at).offered(at.equals("wait") ? List.of() : CHOICES);
    seen.put("program", program).put("seed", seed).put("total", total[0]).put("looks", looks);
    switch (at) {
      case "marks" -> mark("observe", looks);
      case "add" -> seen.output(List.of(program));
      case "end" -> seen.ending("done");
      case "input" -> seen.put("shown", input);
      case "values" -> seen.put("shown", values());
      case "bytes" -> seen.put("shown", bytes(seed.intValue() - 1));
      case "deep" -> seen.put("shown", nested(seed.intValue()));
      default -> {}
    }
    return seen;
  }

  void restoreTotal(int saved) {
    total[0] = saved;
    at = "restored";
  }

  private static byte[] bytes(int length) {
    var bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) i;
    }
    return bytes;
  }

  private static Object nested(int depth) {
    return depth == 0 ? (Object) 0 : List.of(nested(depth - 1));
  }

  /** Where Java has no array of a type, a list of the same numbers equals it. */
  private static Map<String, Object> values() {
    BigInteger twoTo64 = BigInteger.TWO.pow(64);
    var values = new HashMap<String, Object>();
    values.put("null", null);
    values.put("true", true);
    values.put("false", false);
    values.put("floats", List.of(1.0, -0.0, 1 / 0.0, -1 / 0.0, Double.NaN));
    values.put("single", 0.1f);
    values.put("wide", List.of(twoTo64, new BigInteger("-9223372036854775809")));
    values.put("int8", List.of(Byte.MIN_VALUE, (byte) 1, Byte.MAX_VALUE));
    values.put("uint8", new byte[] {0, 1, (byte) 255});
    values.put("int16", new short[] {Short.MIN_VALUE, 1, Short.MAX_VALUE});
    values.put("uint16", new int[] {0, 1, 0xffff});
    values.put("int32", new int[] {Integer.MIN_VALUE, 1, Integer.MAX_VALUE});
    values.put("uint32", new long[] {0, 1, 0xffffffffL});
    values.put("int64", new long[] {Long.MIN_VALUE, 1, Long.MAX_VALUE});
    values.put("uint64", List.of(0, 1, twoTo64.subtract(BigInteger.ONE)));
    values.put("float32", new float[] {0.1f, -0.0f});
    values.put("float64", new double[] {0.1, -0.0});
    return values;
  }

  private static final class Listed extends KitGame<String> implements Saveable<String> {
    @Override
    public void choose(String choice) {
      at = choice;
      switch (choice) {
        case "add" -> total[0] += mark("add", 1);
        case "marks" -> {
          mark("first", total[0]);
          mark("second", List.of(0.5, 1.5));
        }
        case "flood" -> {
          for (int i = 0; i <= 10_000; i++) {
            mark("flood", i);
          }
        }
        case "print" -> System.out.println(choice);
        case "throw" -> throw new IllegalStateException(program);
        default -> {}
      }
    }

    @Override
    public String save() {
      return "\u00e9" + total[0];
    }

    @Override
    public void restore(String saved) {
      restoreTotal(Integer.parseInt(saved.replace("\u00e9", "")));
    }
  }

  private static final class Masked extends KitGame<Integer> implements Saveable<byte[]> {
    @Override
    public void choose(Integer mask) {
      total[0] += mask;
      at = mask == 0 ? "end" : "add";
    }

    @Override
    public byte[] save() {
      return ("\u00ff" + total[0]).getBytes(ISO_8859_1);
    }

    @Override
    public void restore(byte[] saved) {
      restoreTotal(Integer.parseInt(new String(saved, ISO_8859_1).replace("\u00ff", "")));
    }
  }

  private static final class Structured extends KitGame<Object> implements Saveable<int[]> {
    @Override
    public void choose(Object value) {
      total[0]++;
      at = "input";
      input = value;
    }

    @Override
    public int[] save() {
      return total;
    }

    @Override
    public void restore(int[] saved) {
      restoreTotal(saved[0]);
    }
  }

  private static final class Functions {
    public long subtract(long a, long b) {
      return a - b;
    }

    public Object echo(Object value) {
      return value;
    }

    public void nothing() {}

    @Named("throw")
    public void fail() {
      throw new IllegalStateException();
    }

    public void refuse() throws Exception {
      throw new Exception();
    }
  }
}
