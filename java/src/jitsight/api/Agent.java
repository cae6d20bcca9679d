package jitsight.api;

import java.io.File;
import java.net.URISyntaxException;
import java.security.CodeSource;

/** Brings the agent into the JVM, through the small library that java/loader.cpp makes. */
final class Agent {
  private static final String LOADER = "jitsight-java";
  private static final String FOLDER_PROPERTY = "jitsight.lib";

  private Agent() {}

  static void link() {
    if (Bridge.linked) return;
    String named = System.getProperty(FOLDER_PROPERTY, "").trim();
    File file = new File(named.isEmpty() ? folderOfJar() : new File(named), fileName());
    UnsatisfiedLinkError failure = null;
    try {
      if (named.isEmpty() && !file.exists()) {
        System.loadLibrary(LOADER);
      } else {
        System.load(file.getAbsolutePath());
      }
    } catch (UnsatisfiedLinkError error) {
      failure = error; // The loader also ends this way when it has done its work.
    }
    if (Bridge.linked) return;
    String remedy = "Set -D" + FOLDER_PROPERTY + " to the folder that holds " + fileName() + ".";
    String cause = failure == null ? "it is not jitsight's" : failure.getMessage();
    throw new IllegalStateException(
        "cannot load jitsight's native library: " + cause + ". " + remedy, failure);
  }

  private static String fileName() {
    return System.mapLibraryName(LOADER);
  }

  /** Where there is no plain jar, a folder that does not exist. The working one is not trusted. */
  private static File folderOfJar() {
    File none = new File("/dev/null");
    CodeSource source = Agent.class.getProtectionDomain().getCodeSource();
    if (source == null || source.getLocation() == null) return none;
    try {
      File jar = new File(source.getLocation().toURI());
      return jar.isFile() ? jar.getParentFile() : none;
    } catch (URISyntaxException | IllegalArgumentException notAFile) {
      return none;
    }
  }
}
