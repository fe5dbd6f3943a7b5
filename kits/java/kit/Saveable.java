package twinstep;

/**
 * A game that also implements this has its saves tested.
 *
 * @param <S> any type, but only a String or a byte[] can go to another process
 */
public interface Saveable<S> {
  /** Returns the whole state. */
  S save() throws Exception;

  /** Goes back to what {@link #save} returned. */
  void restore(S saved) throws Exception;
}
