/** The changes to the JDK's own classes. */
@NullMarked
package dev.heddle.internal.agent.patch;

import org.jspecify.annotations.NullMarked;
