/** Runs Heddle beside its peers and prints the ratios. */
@NullMarked
package dev.heddle.benchmarks;

import org.jspecify.annotations.NullMarked;
