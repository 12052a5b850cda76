package dev.heddle.benchmarks.sharing;

import java.lang.constant.ClassDesc;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Stream;

/**
 * Where in an object an access falls, by this JVM's layout. An object is taken to begin a line.
 *
 * @param kind what sort of object it is: its class, and for an array or atomic variable its user
 * @param name the field, or else the kind
 * @param base the offset of the field, or of the first element
 * @param scale the size of an element
 */
record Location(String kind, String name, long base, long scale) {
  private static final int LINE_BYTES = 64;

  private record Site(Class<?> type, Object field, String user) {}

  private static final Map<Site, Location> KNOWN = new HashMap<>();

  static Location of(Touch touch) {
    Class<?> type = touch.target() == null ? Class.class : touch.target().getClass();
    Object field = touch.field() == null || type.isArray() ? type : touch.field();
    return KNOWN.computeIfAbsent(new Site(type, field, touch.user()), Location::find);
  }

  long line(int index) {
    return (base + scale * index) / LINE_BYTES;
  }

  private static Location find(Site site) {
    Class<?> type = site.type();
    if (site.field() == type) {
      String kind = type.getSimpleName() + " in " + site.user();
      // An atomic array's elements take 8 bytes if they are longs, and otherwise 4.
      Class<?> array =
          type.isArray() ? type : type == AtomicLongArray.class ? long[].class : int[].class;
      return new Location(kind, kind, ask("arrayBaseOffset", array), ask("arrayIndexScale", array));
    }
    String name = site.field() instanceof VarHandle handle ? nameOf(handle) : (String) site.field();
    Field field = field(name, Location.class.getClassLoader());
    boolean isStatic = type == Class.class;
    String kind = (isStatic ? field.getDeclaringClass() : type).getName().replaceAll(".*\\.", "");
    long offset = ask(isStatic ? "staticFieldOffset" : "objectFieldOffset", field);
    return new Location(kind, kind + "." + field.getName(), offset, 0);
  }

  private static String nameOf(VarHandle handle) {
    VarHandle.VarHandleDesc description = handle.describeConstable().orElseThrow();
    var owner = (ClassDesc) description.bootstrapArgs()[0];
    return owner.packageName() + "." + owner.displayName() + "." + description.constantName();
  }

  /** The field with this full name, which its class may have inherited. */
  static Field field(String fullName, ClassLoader loader) {
    int dot = fullName.lastIndexOf('.');
    try {
      Class<?> owner = Class.forName(fullName.substring(0, dot), false, loader);
      return Stream.<Class<?>>iterate(owner, Objects::nonNull, Class::getSuperclass)
          .flatMap(type -> Stream.of(type.getDeclaredFields()))
          .filter(field -> field.getName().equals(fullName.substring(dot + 1)))
          .findFirst()
          .orElseThrow();
    } catch (ClassNotFoundException missing) {
      throw new LinkageError(fullName, missing);
    }
  }

  private static long ask(String question, Object about) {
    try {
      Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
      Object instance = unsafe.getMethod("getUnsafe").invoke(null);
      return ((Number) unsafe.getMethod(question, about.getClass()).invoke(instance, about))
          .longValue();
    } catch (ReflectiveOperationException closed) {
      throw new LinkageError("jdk.internal.misc is not open", closed);
    }
  }
}
