package twinstep;

import java.lang.StackWalker.StackFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Lets game code name the values on the way to its state. Each method returns its value, and also
 * records it while twinstep looks for the cause of a difference. Any thread may call them.
 */
public final class Marks {
  private static final int MAX_MARKS = 10_000;
  private static final int MAX_FRAMES = 5;
  private static final List<Object> MADE = new ArrayList<>();

  static volatile boolean recording;

  private Marks() {}

  /** Marks a place, with no value. */
  public static void mark(String label) {
    mark(label, null);
  }

  /** Marks any value that an observation can hold. */
  public static <T> T mark(String label, T value) {
    if (recording) {
      add(label, value);
    }
    return value;
  }

  /** Marks an int. This and the overloads below box nothing in a shipped game. */
  public static int mark(String label, int value) {
    if (recording) {
      add(label, value);
    }
    return value;
  }

  /** Marks a long. */
  public static long mark(String label, long value) {
    if (recording) {
      add(label, value);
    }
    return value;
  }

  /** Marks a float. */
  public static float mark(String label, float value) {
    if (recording) {
      add(label, value);
    }
    return value;
  }

  /** Marks a double. */
  public static double mark(String label, double value) {
    if (recording) {
      add(label, value);
    }
    return value;
  }

  /** Returns the marks made so far, and forgets them. */
  static synchronized List<Object> drain() {
    List<Object> marks = List.copyOf(MADE);
    MADE.clear();
    return marks;
  }

  private static synchronized void add(String label, Object value) {
    if (MADE.size() < MAX_MARKS) {
      MADE.add(Map.of("label", String.valueOf(label), "value", packed(value), "frames", callers()));
    }
  }

  /** A mark must never change what the game does, so a value that is refused is only described. */
  private static String packed(Object value) {
    try {
      return new Packer().pack(value);
    } catch (IllegalArgumentException refused) {
      return new Packer().pack("a value of type " + value.getClass().getName());
    }
  }

  private static List<String> callers() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .dropWhile(Marks::isInKit)
                    .takeWhile(frame -> !isInKit(frame))
                    .limit(MAX_FRAMES)
                    .map(Marks::place)
                    .toList());
  }

  private static boolean isInKit(StackFrame frame) {
    return frame.getClassName().startsWith(Marks.class.getPackageName() + ".");
  }

  /** A class file holds only its source's name, so the folders are taken from the package. */
  private static String place(StackFrame frame) {
    String type = frame.getClassName().replace('.', '/');
    String folder = type.substring(0, type.lastIndexOf('/') + 1);
    String file = frame.getFileName() == null ? type : folder + frame.getFileName();
    return file + ":" + Math.max(frame.getLineNumber(), 1);
  }
}
