package io.belfry.node.raft;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Opens the private fields of JRaft that it offers no other way to. */
final class JraftFields {
  private JraftFields() {}

  static VarHandle open(Class<?> owner, String name) {
    try {
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .unreflectVarHandle(owner.getDeclaredField(name));
    } catch (ReflectiveOperationException e) {
      throw otherRelease(e);
    }
  }

  /** The same, for a class that may itself be private. */
  static VarHandle open(String className, String name) {
    try {
      return open(Class.forName(className), name);
    } catch (ClassNotFoundException e) {
      throw otherRelease(e);
    }
  }

  private static LinkageError otherRelease(ReflectiveOperationException cause) {
    return new LinkageError("this is not the release of JRaft that Belfry was built with", cause);
  }
}
