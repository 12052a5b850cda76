/** Counts the accesses to shared cache lines that each operation of the scheduler makes. */
@NullMarked
package dev.heddle.benchmarks.sharing;

import org.jspecify.annotations.NullMarked;
