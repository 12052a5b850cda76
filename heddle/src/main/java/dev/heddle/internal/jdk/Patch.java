package dev.heddle.internal.jdk;

/**
 * A change to one method of the JDK, which makes it call {@link Bridge#NAME}.
 *
 * @param owner the method's class, with dots
 * @param method its name and descriptor, such as {@code end(Z)V}
 * @param callee the name and descriptor of the calls that are changed, if any are
 * @param hook the name of the bridge's method
 */
public record Patch(Kind kind, String owner, String method, String callee, String hook) {
  /** What is done to the method. */
  public enum Kind {
    /** The body of a static method becomes a call of the hook, with the same arguments. */
    FORWARD,
    /**
     * An instance method with up to three arguments, all objects, first passes the last to the
     * hook.
     */
    PREFIX,
    /** Calls of the callee go to the hook, with their receiver, if any, as the first argument. */
    REDIRECT,
    /** Calls of the callee, an instance method with no argument or result, are taken out. */
    DROP
  }

  static Patch forward(String owner, String method, String hook) {
    return new Patch(Kind.FORWARD, owner, method, "", hook);
  }

  static Patch prefix(String owner, String method, String hook) {
    return new Patch(Kind.PREFIX, owner, method, "", hook);
  }

  static Patch redirect(String owner, String method, String callee, String hook) {
    return new Patch(Kind.REDIRECT, owner, method, callee, hook);
  }

  static Patch drop(String owner, String method, String callee) {
    return new Patch(Kind.DROP, owner, method, callee, "none");
  }
}
