/** Poll descriptors, and the pollers that make them ready. */
@NullMarked
package dev.heddle.internal.poll;

import org.jspecify.annotations.NullMarked;
