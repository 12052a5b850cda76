package dev.heddle.benchmarks.sharing;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Accesses of one sort to one variable, by one thread with one processor.
 *
 * @param target the object or array, or null for a static field
 * @param field a field's full name, a {@code VarHandle}, or null for an element or atomic variable
 * @param user the class that makes the access
 * @param processor the one that the thread held, or -1
 * @param tally how many accesses there were
 */
record Touch(
    @Nullable Object target,
    int index,
    @Nullable Object field,
    String user,
    boolean writes,
    Thread thread,
    int processor,
    AtomicLong tally) {}
