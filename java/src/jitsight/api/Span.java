package jitsight.api;

/** A stretch of one thread's work, from {@link Jitsight#span} to {@link #close}. */
public final class Span implements AutoCloseable {
  private final long key; // The agent's name for it, or 0 if the agent does not know it.

  Span(long key) {
    this.key = key;
  }

  /** Ends this span and those still open inside it. Any thread may call it, any number of times. */
  @Override
  public void close() {
    if (key != 0) Bridge.close(key);
  }
}
