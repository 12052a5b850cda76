/** Every use of a JDK internal, and the primitives that are safe on a carrier thread. */
@NullMarked
package dev.heddle.internal.jdk;

import org.jspecify.annotations.NullMarked;
