/** A scheduler's stats as Micrometer meters. */
@NullMarked
package dev.heddle.micrometer;

import org.jspecify.annotations.NullMarked;
