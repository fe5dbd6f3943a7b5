package twinstep;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** What is particular to Java, and so outside the kit suite. Expected bytes are MessagePack's. */
final class Tests {
  enum Suit {
    HEARTS
  }

  enum Tally {
    ONLY;
    int count;
  }

  record Aim(@Named("x_pos") int x, float y, Suit suit, List<Short> path, byte[] key) {}

  record Empty() {}

  static class Base {
    private int a = 1;
  }

  static final class Derived extends Base {
    private transient boolean b = true;
  }

  static final class Shadow extends Base {
    int a;
  }

  @SuppressWarnings("serial")
  static final class Bag extends ArrayList<Integer> {
    int gold;
  }

  @SuppressWarnings("serial")
  static final class Ledger extends HashMap<String, Integer> {
    int gold;
  }

  @SuppressWarnings("serial")
  static final class Dice extends Random {
    int rolls;
  }

  static final class Sums {
    public static int twice(int n) {
      return 2 * n;
    }

    public static int unlinked() {
      throw new NoClassDefFoundError("Missing");
    }
  }

  static class Still implements Game<String> {
    public void load(String program) {}

    public void reset(long seed) {}

    public void choose(String choice) {}

    public Observation observe() {
      return new Observation();
    }
  }

  static final class Unlisted extends Still {
    public void save() {}

    public void restore() {}
  }

  public static void main(String[] args) {
    valuesAreCarriedWhole();
    otherValuesAreRefusedByName(0);
    inputsFitOrAreRefused();
    mistakesAreErrors();
  }

  private static void valuesAreCarriedWhole() {
    packs("82a16101a162c3", new Derived());
    packs("a6484541525453", Suit.HEARTS);
    packs("92a161a162", new char[] {'a', 'b'});
    packs("9291c390", new boolean[][] {{true}, {}});
    packs("d402ff", new byte[] {-1});
    packs("94d080d1ff7fccffcd0100", List.of(-128, -129, 255, 256));
    packs("cf8000000000000000", BigInteger.TWO.pow(63));
  }

  private static void otherValuesAreRefusedByName(int captured) {
    var cycle = new ArrayList<Object>();
    cycle.add(cycle);
    Runnable lambda = () -> {};
    Object capturing =
        new Object() {
          @Override
          public String toString() {
            return "" + captured;
          }
        };
    Object[] refused = {
      Set.of(1), new ArrayDeque<>(), Optional.of(1), BigDecimal.ONE, new Object(), new Random(),
      new Dice(), new Bag(), new Ledger(), new Shadow(), new Empty(), Tally.ONLY, Map.of(1, 2),
      new IdentityHashMap<>(), "\ud83d", "\ude00\ud83d", '\ud83d', cycle, lambda, capturing
    };
    for (Object value : refused) {
      Object vars = Map.of("hero", Map.of("in", List.of(value)));
      fails("variable hero: ", () -> new Packer().pack(vars));
    }
    fails("hp is given twice", () -> new Observation().put("hp", null).putAll(Map.of("hp", 1)));
    fails("gold", () -> new Observation().putAll(new Ledger()));
  }

  private static void inputsFitOrAreRefused() {
    var aim = (Aim) read("{'x_pos':-3,'Y':0.1,'suit':'hearts','path':[7],'key':[255]}", Aim.class);
    same(
        List.of(-3, 0.1f, Suit.HEARTS, List.of((short) 7), (byte) -1),
        List.of(aim.x, aim.y, aim.suit, aim.path, aim.key[0]));
    same(false, ((Derived) read("{'b':false}", Derived.class)).b);
    fails("member z", () -> read("{'z':1}", Aim.class));
    fails("member Y", () -> read("{'y':1,'Y':2}", Aim.class));
    fails("does not fit", () -> read("{'path':[32768]}", Aim.class));
    fails("does not fit", () -> read("{'suit':'clubs'}", Aim.class));
    fails("does not fit", () -> read("[256]", byte[].class));
    fails("does not fit", () -> read("2147483648", int.class));
    fails("does not fit", () -> read("9223372036854775808", long.class));
    fails("does not fit", () -> read("9007199254740993", double.class));
    fails("does not fit", () -> read("1.5", int.class));
    fails("does not fit", () -> read("null", int.class));
    fails("malformed JSON", () -> read("[1,]", Object.class));
  }

  private static void mistakesAreErrors() {
    fails("Saveable", () -> EngineServer.forGame(new Unlisted(), "j", "f/1"));
    var still = EngineServer.forGame(new Still(), "j", "f/1");
    errs("the seed 9223372036854775808", still, List.of("reset", "9223372036854775808"));
    var sums = EngineServer.forFunctions(Sums.class, "j");
    errs("does not fit int", sums, List.of("take", "[\"twice\",[4294967296]]"));
    errs("NoClassDefFoundError", sums, List.of("take", "[\"unlinked\",[]]"));
  }

  private static Object read(String json, Class<?> type) {
    return Inputs.read(Json.parse(json.replace('\'', '"')), type);
  }

  private static void packs(String hex, Object value) {
    same(hex, HexFormat.of().formatHex(Base64.getDecoder().decode(new Packer().pack(value))));
  }

  private static void errs(String words, EngineServer server, List<String> instruction) {
    var request = Map.of("id", 1, "op", "execute", "instructions", List.of(instruction));
    String reply = server.reply(Json.write(request));
    same(reply, reply.contains("engine_error") && reply.contains(words) ? reply : words);
  }

  private static void fails(String words, Runnable action) {
    try {
      action.run();
    } catch (IllegalArgumentException error) {
      same(words, error.getMessage().contains(words) ? words : error.getMessage());
      return;
    }
    throw new AssertionError("no error with: " + words);
  }

  private static void same(Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError("expected " + expected + ", but got " + actual);
    }
  }
}
