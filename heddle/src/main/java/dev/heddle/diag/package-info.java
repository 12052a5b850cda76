/** Shows what the runtime is doing: dumps, deadlocks, traces, JMX and a check for leaks. */
@NullMarked
package dev.heddle.diag;

import org.jspecify.annotations.NullMarked;
