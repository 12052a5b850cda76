/** What preemption costs and gains programs that use only the JDK's API. */
@NullMarked
package dev.heddle.benchmarks.preemption;

import org.jspecify.annotations.NullMarked;
