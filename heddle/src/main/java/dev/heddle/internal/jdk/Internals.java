package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;

/** Reaches into further packages of the JDK, which {@code java.lang} being open allows. */
final class Internals {
  private Internals() {}

  /** A lookup with private access to {@code type}, whose package it first opens to Heddle. */
  static MethodHandles.Lookup lookupIn(Class<?> type) {
    try {
      if (!type.getModule().isOpen(type.getPackageName(), Internals.class.getModule())) {
        MethodHandles.privateLookupIn(Module.class, MethodHandles.lookup())
            .findVirtual(
                Module.class, "implAddOpens", methodType(void.class, String.class, Module.class))
            .invokeExact(type.getModule(), type.getPackageName(), Internals.class.getModule());
      }
      return MethodHandles.privateLookupIn(type, MethodHandles.lookup());
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /** A class of the boot loader, not initialised. */
  static Class<?> type(String name) {
    try {
      return Class.forName(name, false, null);
    } catch (ClassNotFoundException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }

  /** A class of the boot loader, initialised. */
  static Class<?> initialise(String name) {
    try {
      return Class.forName(name, true, null);
    } catch (ClassNotFoundException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }

  /**
   * Initialises a class that holds an optional speed-up, and returns whether it could be linked.
   */
  static boolean canLink(Class<?> holder) {
    try {
      Class.forName(holder.getName(), true, holder.getClassLoader());
      return true;
    } catch (ClassNotFoundException | LinkageError missing) {
      return false;
    }
  }

  /** A static method of {@code type}. */
  static MethodHandle function(Class<?> type, String name, MethodType signature) {
    try {
      return lookupIn(type).findStatic(type, name, signature);
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }

  /** The value of a static field of {@code type}. */
  static Object constant(Class<?> type, String name) {
    return field(type, name).get();
  }

  /** As {@link #constant}, for an {@code int}. Boxing it would have the JDK generate a class. */
  static int intConstant(Class<?> type, String name) {
    return (int) field(type, name).get();
  }

  /** An instance method of {@code type}. */
  static MethodHandle method(Class<?> type, String name, MethodType signature) {
    try {
      return lookupIn(type).findVirtual(type, name, signature);
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }

  /** A field of {@code type}, static or not. */
  static VarHandle field(Class<?> type, String name) {
    try {
      return lookupIn(type).unreflectVarHandle(type.getDeclaredField(name));
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }
}
