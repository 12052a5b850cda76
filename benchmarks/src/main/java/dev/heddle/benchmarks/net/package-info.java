/** Network servers on Heddle, the JDK and Netty, and the suites that load them. */
@NullMarked
package dev.heddle.benchmarks.net;

import org.jspecify.annotations.NullMarked;
