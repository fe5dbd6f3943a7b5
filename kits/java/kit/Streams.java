package twinstep;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;

/** Keeps standard output for the replies. */
final class Streams {
  static final String PORT = System.getenv("TWINSTEP_PORT");

  /** Standard error, in UTF-8 whatever the locale. */
  static final PrintStream LOG =
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

  private Streams() {}

  /** Returns whether twinstep started this process. */
  static boolean divertPrintsIfStarted() {
    boolean started = System.getenv("TWINSTEP_ENGINE") != null;
    if (started && PORT == null) {
      System.setOut(LOG);
    }
    return started;
  }
}
