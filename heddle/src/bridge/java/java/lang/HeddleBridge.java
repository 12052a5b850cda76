package java.lang;

import java.io.FileDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Field;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import jdk.internal.access.SharedSecrets;
import jdk.internal.loader.BuiltinClassLoader;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import jdk.internal.vm.annotation.Stable;
import sun.net.ConnectionResetException;
import sun.nio.ch.IOStatus;
import sun.nio.ch.Net;
import sun.nio.ch.NioSocketImpl;

/**
 * What inserted checks and patched JDK methods call. The agent defines it in {@code java.lang},
 * which every class loader can see, and connects it to the rest of Heddle, which it cannot name.
 *
 * <p>Unless it says otherwise, a field is written once, by the agent, before any code that reads it
 * exists.
 */
public final class HeddleBridge {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();

  /** What the fields of {@link VirtualThread} held before the agent replaced them. */
  private static final Map<Field, Object> REPLACED = new HashMap<>();

  /** The turns that other threads than workers have taken. Each writes the cache line of its id. */
  private static final int[] TURNS = new int[256 * 16];

  /** The turns of a strip: enough to outweigh entering and leaving a vectorised loop. */
  private static final int STRIP = 1024;

  /** A strip counts as so many checks, so that a run with slow turns soon takes its first look. */
  private static final int STRIP_WEIGHT = 8;

  /** Never written, which the compiler cannot know. */
  @SuppressWarnings("FieldCanBeFinal")
  private static int zero;

  private static @Stable MutableCallSite[] sites;
  private static @Stable MethodHandle disarmed;
  private static @Stable Class<?> workerType;
  private static @Stable long countdownOffset;
  private static @Stable long stripEndOffset;
  private static @Stable IntConsumer look;
  private static @Stable BooleanSupplier beginBlocking;
  private static @Stable Runnable endBlocking;
  private static @Stable IntConsumer forget;
  private static @Stable IntPredicate isRegistered;
  private static @Stable IntFunction<MethodHandle> linker;

  // Places in the table below. The first four are also what the linker is asked for.
  private static final int AWAIT = 0;
  private static final int WAKE = 1;
  private static final int RECEIVE = 2;
  private static final int SEND = 3;
  private static final int JDK_READ = 4;
  private static final int JDK_WRITE = 5;

  /**
   * Unlike the other fields, written by the first callers of each, which all find the same method.
   */
  private static final @Stable MethodHandle[] LINKED = new MethodHandle[6];

  /** Linux's number for that error, negated, as Heddle's reads and writes return it. */
  private static final int EAGAIN = -11;

  private HeddleBridge() {}

  /**
   * Defines classes from a jar, in the loader and the domain of a class that came from it. It
   * defines none where loading means more than that: in a loader of the program's own, or from a
   * signed or sealed jar.
   */
  static void defineClasses(Object[] arguments) throws IOException {
    Class<?> sibling = (Class<?>) arguments[0];
    ZipFile jar = (ZipFile) arguments[1];
    ClassLoader loader = sibling.getClassLoader();
    ProtectionDomain domain = sibling.getProtectionDomain();
    if (!(loader instanceof BuiltinClassLoader)
        || sibling.getSigners() != null
        || (!sibling.getModule().isNamed() && sibling.getPackage().isSealed())) {
      return;
    }
    for (Object each : (List<?>) arguments[2]) {
      String name = (String) each;
      ZipEntry entry = jar.getEntry(name.replace('.', '/').concat(".class"));
      synchronized (loader.getClassLoadingLock(name)) {
        if (entry != null && loader.findLoadedClass(name) == null) {
          try (InputStream in = jar.getInputStream(entry)) {
            var bytes = new byte[(int) entry.getSize()];
            int length = in.readNBytes(bytes, 0, bytes.length);
            UNSAFE.defineClass(name, bytes, 0, length, loader, domain);
          }
        }
      }
    }
  }

  static void connectChecks(Object[] arguments) {
    sites = (MutableCallSite[]) arguments[0];
    disarmed = (MethodHandle) arguments[1];
    workerType = (Class<?>) arguments[2];
    countdownOffset = UNSAFE.objectFieldOffset(workerType, "countdown");
    stripEndOffset = UNSAFE.objectFieldOffset(workerType, "stripEnd");
    look = (IntConsumer) arguments[3];
  }

  static void connectBlocker(Object[] arguments) {
    beginBlocking = (BooleanSupplier) arguments[0];
    endBlocking = (Runnable) arguments[1];
  }

  /** Sets the hooks, and links what a close and a reset need, since a class loader may close. */
  @SuppressWarnings("unchecked") // The agent's side has the type.
  static void connectSockets(Object[] arguments) {
    forget = (IntConsumer) arguments[0];
    isRegistered = (IntPredicate) arguments[1];
    linker = (IntFunction<MethodHandle>) arguments[2];
    forget(new FileDescriptor());
    var unused = reset();
  }

  /** Throws unless the default scheduler can still be replaced. */
  static void requireUnusedScheduler(Object[] none) {
    if (!UNSAFE.shouldBeInitialized(VirtualThread.class)) {
      throw new IllegalStateException("virtual threads were in use before the agent started");
    }
  }

  /**
   * Overwrites a static final field of {@link VirtualThread}. That is sound only because the class
   * has just been initialised, so no compiled code holds the old value and no thread depends on it.
   */
  static void replace(Object[] arguments) throws NoSuchFieldException {
    Field field = VirtualThread.class.getDeclaredField((String) arguments[0]);
    if (!field.getType().isInstance(arguments[1])) {
      throw new IllegalStateException("the JDK's " + field + " has an unexpected type");
    }
    UNSAFE.ensureClassInitialized(VirtualThread.class);
    REPLACED.put(field, swap(field, arguments[1]));
  }

  static void restore(Object[] none) {
    for (Map.Entry<Field, Object> original : REPLACED.entrySet()) {
      swap(original.getKey(), original.getValue());
    }
  }

  private static Object swap(Field field, Object value) {
    return UNSAFE.getAndSetReference(
        UNSAFE.staticFieldBase(field), UNSAFE.staticFieldOffset(field), value);
  }

  static void requireDefaultScheduler(Object[] arguments) {
    Thread unstarted = Thread.ofVirtual().unstarted(Thread.currentThread());
    long scheduler = UNSAFE.objectFieldOffset(VirtualThread.class, "scheduler");
    if (UNSAFE.getReference(unstarted, scheduler) != arguments[0]) {
      throw new IllegalStateException("the JDK does not use the replaced scheduler");
    }
  }

  static void enableNativeAccess(Object[] arguments) {
    Module module = (Module) arguments[0];
    if (module.isNamed()) {
      module.implAddEnableNativeAccess();
    } else {
      SharedSecrets.getJavaLangAccess().addEnableNativeAccessToAllUnnamed();
    }
    if (!module.isNativeAccessEnabled()) {
      throw new IllegalStateException("native access cannot be enabled");
    }
  }

  /**
   * A check. The compilers treat a constant site's target as a constant, so a disarmed check
   * compiles to nothing, and arming it recompiles the code that holds it, running frames included.
   *
   * @param site its low 15 bits; it is negative in a loop that waits by spinning
   */
  @ForceInline
  public static void check(int site) {
    if (isArmed(site)) {
      Thread carrier = Thread.currentCarrierThread();
      // The compiler drops the safepoint poll of a counted loop that calls something, so other
      // threads must make the call too, now and then.
      if (workerType.isInstance(carrier)
          ? countDown(carrier, 1) <= 0
          : (byte) ++TURNS[(int) carrier.threadId() * 16 & (TURNS.length - 1)] == 0) {
        look(site);
      }
    }
  }

  /**
   * The first half of a check, whose {@link #look} stands outside the loop and is due unless the
   * result is positive. The safepoint of the jump back keeps that result, so a boolean would have
   * to be computed in each turn.
   */
  @ForceInline
  public static int checksLeft(int site) {
    if (!isArmed(site)) {
      return 1;
    }
    Thread carrier = Thread.currentCarrierThread();
    return workerType.isInstance(carrier) ? countDown(carrier, 1) : 1;
  }

  /** The same number, which the compiler takes for another, with a register of its own. */
  @ForceInline
  public static int copy(int number) {
    return number + zero;
  }

  /** As {@link #copy(int)}. */
  @ForceInline
  public static long copy(long number) {
    return number + zero;
  }

  /** As {@link #copy(int)}, bit for bit. */
  @ForceInline
  public static float copy(float number) {
    return Float.intBitsToFloat(copy(Float.floatToRawIntBits(number)));
  }

  /** As {@link #copy(int)}, bit for bit. */
  @ForceInline
  public static double copy(double number) {
    return Double.longBitsToDouble(copy(Double.doubleToRawLongBits(number)));
  }

  /** The check of a loop that is about to run a strip of turns, from {@code counter} upward. */
  @ForceInline
  public static void beginStrip(int counter, int site) {
    if (isArmed(site)) {
      Thread carrier = Thread.currentCarrierThread();
      if (workerType.isInstance(carrier)) {
        if (countDown(carrier, STRIP_WEIGHT) <= 0) {
          look(site);
        }
        UNSAFE.putInt(
            asWorker(carrier),
            stripEndOffset,
            Math.min(counter, Integer.MAX_VALUE - STRIP) + STRIP);
      }
    }
  }

  /** Where the strip ends, which is never past the loop's own limit. */
  @ForceInline
  public static int endOfStrip(int limit, int site) {
    if (!isArmed(site)) {
      return limit;
    }
    Thread carrier = Thread.currentCarrierThread();
    return workerType.isInstance(carrier)
        ? Math.min(limit, UNSAFE.getInt(asWorker(carrier), stripEndOffset))
        : limit;
  }

  @ForceInline
  private static boolean isArmed(int site) {
    return sites[site & Short.MAX_VALUE].getTarget() != disarmed;
  }

  @ForceInline
  private static int countDown(Thread carrier, int checks) {
    Object worker = asWorker(carrier);
    int left = UNSAFE.getInt(worker, countdownOffset) - checks;
    UNSAFE.putInt(worker, countdownOffset, left);
    return left;
  }

  /** Tells the compiler the type, so that it takes an access by offset for that of a field. */
  @ForceInline
  private static Object asWorker(Thread carrier) {
    return workerType.cast(carrier);
  }

  /**
   * Enters the runtime by an interface call, since linking a handle would run deep on the stack.
   */
  @DontInline
  public static void look(int site) {
    Thread carrier = Thread.currentCarrierThread();
    if (workerType.isInstance(carrier)) {
      UNSAFE.putInt(
          carrier,
          countdownOffset,
          Short.MAX_VALUE); // This stands if the look overflows the stack.
      try {
        look.accept(site);
      } catch (StackOverflowError atTheVeryEnd) {
        // The program's own loop needs no more stack, and must not fail for the look's sake.
      }
    }
  }

  /** Replaces {@code Blocker.begin}. */
  public static boolean begin() {
    return Thread.currentThread().isVirtual() && beginBlocking.getAsBoolean();
  }

  /** Replaces {@code Blocker.end}. */
  public static void end(boolean begun) {
    if (begun) {
      endBlocking.run();
    }
  }

  /** Stands for JDK 21's {@code Blocker.begin}, whose token is negative if nothing was begun. */
  public static long beginWithToken() {
    return begin() ? 0 : -1;
  }

  /** As {@link #beginWithToken()}, for a call that may or may not block. */
  public static long beginWithToken(boolean blocks) {
    return blocks ? beginWithToken() : -1;
  }

  /** Stands for JDK 21's {@code Blocker.end}. */
  public static void endWithToken(long token) {
    end(token >= 0);
  }

  /** Replaces {@code Poller.poll}. */
  public static void poll(int descriptor, int event, long nanos, BooleanSupplier isOpen)
      throws Throwable {
    linked(AWAIT).invokeExact(descriptor, event == Net.POLLOUT, nanos, isOpen);
  }

  /**
   * Replaces {@code Poller.pollSelector}. A selector closes unseen, so it never stays registered.
   */
  public static void pollSelector(int descriptor, long nanos) throws Throwable {
    try {
      poll(descriptor, Net.POLLIN, nanos, () -> true);
    } finally {
      forget.accept(descriptor);
    }
  }

  /** Replaces {@code Poller.stopPoll}. */
  public static void stopPoll(int descriptor, int event) throws Throwable {
    if (isRegistered.test(descriptor)) {
      linked(WAKE).invokeExact(descriptor, event == Net.POLLOUT);
    }
  }

  /** Stands for {@code NioSocketImpl.tryRead} where a wait with no timeout follows. */
  @Hidden
  public static int tryRead(
      NioSocketImpl socket, FileDescriptor descriptor, byte[] bytes, int offset, int length)
      throws Throwable {
    int number = numberOf(descriptor);
    if (!isRegistered.test(number)) {
      return (int) linked(JDK_READ).invokeExact(socket, descriptor, bytes, offset, length);
    }
    int result = (int) linked(RECEIVE).invokeExact(number, bytes, offset, length);
    if (result < 0 && result != EAGAIN) {
      throw reset();
    }
    return result > 0 ? result : result == 0 ? IOStatus.EOF : IOStatus.UNAVAILABLE;
  }

  @Hidden
  private static ConnectionResetException reset() {
    return new ConnectionResetException("Connection reset");
  }

  /** Stands for {@code NioSocketImpl.tryWrite}. */
  @Hidden
  public static int tryWrite(
      NioSocketImpl socket, FileDescriptor descriptor, byte[] bytes, int offset, int length)
      throws Throwable {
    int number = numberOf(descriptor);
    if (!isRegistered.test(number)) {
      return (int) linked(JDK_WRITE).invokeExact(socket, descriptor, bytes, offset, length);
    }
    int result = (int) linked(SEND).invokeExact(number, bytes, offset, length);
    return result == EAGAIN ? IOStatus.UNAVAILABLE : result;
  }

  /**
   * A hook, linked on first use. That takes a millisecond, which a program with no socket is
   * spared.
   */
  @ForceInline
  private static MethodHandle linked(int place) throws ReflectiveOperationException {
    MethodHandle known = LINKED[place];
    return known != null ? known : link(place);
  }

  private static MethodHandle link(int place) throws ReflectiveOperationException {
    MethodHandle found =
        place < JDK_READ
            ? linker.apply(place)
            : original(place == JDK_READ ? "tryRead" : "tryWrite");
    LINKED[place] = found;
    return found;
  }

  private static MethodHandle original(String name) throws ReflectiveOperationException {
    var type =
        MethodType.methodType(int.class, FileDescriptor.class, byte[].class, int.class, int.class);
    return MethodHandles.privateLookupIn(NioSocketImpl.class, MethodHandles.lookup())
        .findVirtual(NioSocketImpl.class, name, type);
  }

  /** Precedes each {@code close} of a socket or pipe, and each {@code dup2} over one. */
  public static void forget(FileDescriptor descriptor) {
    forget.accept(numberOf(descriptor));
  }

  private static int numberOf(FileDescriptor descriptor) {
    return SharedSecrets.getJavaIOFileDescriptorAccess().get(descriptor);
  }
}
