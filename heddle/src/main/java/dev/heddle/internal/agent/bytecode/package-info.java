/** Splices preemption checks and patches into the bytes of a class. */
@NullMarked
package dev.heddle.internal.agent.bytecode;

import org.jspecify.annotations.NullMarked;
