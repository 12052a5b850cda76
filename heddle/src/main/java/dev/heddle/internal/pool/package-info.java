/** An executor that reuses goroutines. */
@NullMarked
package dev.heddle.internal.pool;

import org.jspecify.annotations.NullMarked;
