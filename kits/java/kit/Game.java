package twinstep;

/**
 * What an adapter implements. An {@link EngineServer} speaks the protocol for it.
 *
 * @param <C> String for listed choices, Integer for a mask of buttons, or a structured input's type
 */
public interface Game<C> {
  /**
   * True in a process that twinstep started. Java works this out before it initialises any game's
   * class, so the game's prints go to standard error from the start.
   */
  boolean STARTED_BY_TWINSTEP = Streams.divertPrintsIfStarted();

  /** Reads the text of a program. */
  void load(String program) throws Exception;

  /** Goes to the initial state. Only a recorded run has a seed outside 1 to 2147483646. */
  void reset(long seed) throws Exception;

  /** Goes to the initial state for a seed from 2^63 to 2^64-1, given as its 64 bits. */
  default void resetUnsigned(long bits) throws Exception {
    throw new IllegalArgumentException(
        "the seed " + Long.toUnsignedString(bits) + " does not fit a long; override resetUnsigned");
  }

  /** Describes the current state, without changing it. */
  Observation observe() throws Exception;

  /** Takes one step. */
  void choose(C choice) throws Exception;
}
