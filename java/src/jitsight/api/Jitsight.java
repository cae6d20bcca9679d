package jitsight.api;

import java.util.Objects;

/** Starts and stops a recording of this JVM, and marks the work of one request in it. */
public final class Jitsight {
  private Jitsight() {}

  /**
   * Starts a recording, and loads the agent first if this JVM does not have it yet.
   *
   * @param options as for {@code -agentpath}, such as {@code "event=cpu,file=app.data"}
   * @throws IllegalStateException with the cause and the remedy, if the recording does not start
   */
  public static void start(String options) {
    Objects.requireNonNull(options, "options");
    Agent.link();
    Bridge.start(options);
  }

  /**
   * Stops the recording, whoever started it, and returns once its file is whole.
   *
   * @return false if nothing was being recorded
   * @throws IllegalStateException if the file cannot be finished in time
   */
  public static boolean stop() {
    return Bridge.linked && Bridge.stop();
  }

  /**
   * Gives the current thread's samples to {@code id} until the span is closed. It never throws, and
   * does nothing unless a recording is running.
   *
   * @param id such as a trace id. Over 128 bytes of UTF-8, it is cut. Null or empty marks nothing.
   * @return the span to close, never null
   */
  public static Span span(String id) {
    return new Span(Bridge.recording ? Bridge.open(id) : 0);
  }
}
