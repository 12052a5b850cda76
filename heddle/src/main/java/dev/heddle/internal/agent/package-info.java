/** The Java agent's entry point. */
@NullMarked
package dev.heddle.internal.agent;

import org.jspecify.annotations.NullMarked;
