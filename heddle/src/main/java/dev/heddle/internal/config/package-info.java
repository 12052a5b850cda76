/** The settings, and the system properties that give them. */
@NullMarked
package dev.heddle.internal.config;

import org.jspecify.annotations.NullMarked;
