package twinstep;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Speaks the twinstep protocol for a game. Make one, and call {@link #run}. */
public final class EngineServer {
  private final Executor<?> executor;
  private final Map<String, Object> hello = new LinkedHashMap<>();
  private final List<String> features = new ArrayList<>(List.of("wide_seeds"));

  private EngineServer(Executor<?> executor, String name, String family) {
    this.executor = executor;
    if (executor.canSave()) {
      features.add("save_restore");
    }
    hello.putAll(Map.of("protocol", 1, "name", name, "family", family));
    hello.putAll(Map.of("ops", List.of("load", "execute"), "features", features));
  }

  /** Serves a game that lists its choices. */
  public static EngineServer forGame(Game<String> game, String name, String family) {
    return new EngineServer(new Executor<>(game, true, choice -> choice), name, family);
  }

  /** Serves a game that takes a mask each frame. It has 1 to 16 buttons, from bit 0 up. */
  public static EngineServer forButtons(
      Game<Integer> game, String name, String family, List<String> buttons) {
    if (buttons.isEmpty() || buttons.size() > 16) {
      throw new IllegalArgumentException("name 1 to 16 buttons");
    }
    return new EngineServer(new Executor<>(game, false, Integer::valueOf), name, family)
        .withFeature("masks", "buttons", List.copyOf(buttons));
  }

  /** Serves a game whose inputs fit a JSON Schema, given as text, and are read as {@code type}. */
  @SuppressWarnings("unchecked") // Class.cast would refuse an Integer for int.class.
  public static <T> EngineServer forInputs(
      Game<T> game, String name, String family, String schema, Class<T> type) {
    var executor = new Executor<>(game, false, text -> (T) Inputs.read(Json.parse(text), type));
    return new EngineServer(executor, name, family)
        .withFeature("inputs", "inputs", Json.parse(schema));
  }

  /**
   * Serves plain functions, as the family functions/1: the public methods that an object's class
   * declares, or the public static methods of a {@link Class}.
   */
  public static EngineServer forFunctions(Object owner, String name) {
    var functions = new Functions(owner);
    var executor = new Executor<>(functions, false, text -> (List<?>) Json.parse(text));
    var server = new EngineServer(executor, name, "functions/1");
    server.hello.put("functions", functions.names());
    return server.withFeature("inputs", "inputs", Map.of());
  }

  /** Sets the version that reports show, and returns this. */
  public EngineServer version(String version) {
    hello.put("version", version);
    return this;
  }

  /**
   * Serves on this thread until the input ends. A process that twinstep started then exits, even if
   * the game has threads of its own.
   */
  public void run() {
    try {
      if (Streams.PORT == null) {
        System.setOut(Streams.LOG);
        serve(System.in, new FileOutputStream(FileDescriptor.out));
      } else {
        try (var socket = new Socket("127.0.0.1", Integer.parseInt(Streams.PORT))) {
          socket.setTcpNoDelay(true);
          serve(socket.getInputStream(), socket.getOutputStream());
        }
      }
    } catch (IOException error) {
      throw new UncheckedIOException("no connection to twinstep", error);
    }
    if (Game.STARTED_BY_TWINSTEP) {
      System.exit(0);
    }
  }

  private EngineServer withFeature(String feature, String member, Object value) {
    features.add(feature);
    hello.put(member, value);
    return this;
  }

  private void serve(InputStream input, OutputStream output) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(input, UTF_8));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      output.write((reply(line) + "\n").getBytes(UTF_8));
      output.flush();
    }
  }

  /** Returns the reply to one request. Whatever the game throws becomes an error in it. */
  String reply(String line) {
    Object id = null;
    String code = "bad_request";
    try {
      var request = (Map<?, ?>) Json.parse(line);
      id = request.get("id");
      var reply = new LinkedHashMap<String, Object>();
      reply.put("id", id);
      switch ((String) request.get("op")) {
        case "hello" -> reply.putAll(hello);
        case "load" -> {
          code = "load_failed";
          executor.load((String) request.get("program"));
        }
        case "execute" -> {
          code = "engine_error";
          boolean marks = Boolean.TRUE.equals(request.get("marks"));
          reply.put("answers", executor.execute((List<?>) request.get("instructions"), marks));
        }
        default -> {
          return error(id, "unknown_op", "no op " + request.get("op"));
        }
      }
      return Json.write(reply);
    } catch (Exception | Error thrown) {
      thrown.printStackTrace(Streams.LOG);
      return error(id, code, thrown.toString());
    }
  }

  private static String error(Object id, String code, String message) {
    var reply = new LinkedHashMap<String, Object>();
    reply.put("id", id);
    // The round trip replaces any unpaired surrogate.
    reply.put("error", Map.of("code", code, "message", new String(message.getBytes(UTF_8), UTF_8)));
    return Json.write(reply);
  }
}
