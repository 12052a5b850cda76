package dev.heddle;

import org.jspecify.annotations.Nullable;

/**
 * A computation whose checked exception passes through to the caller with its own type.
 *
 * @param <T> the result
 * @param <X> what it may throw
 */
@FunctionalInterface
public interface Call<T extends @Nullable Object, X extends Exception> {
  /** Computes the result. */
  T call() throws X;
}
