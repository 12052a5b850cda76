/** Timers and the heaps that hold them. */
@NullMarked
package dev.heddle.internal.timer;

import org.jspecify.annotations.NullMarked;
