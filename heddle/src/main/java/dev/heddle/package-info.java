/** Goroutines and the means for them to work together. */
@NullMarked
package dev.heddle;

import org.jspecify.annotations.NullMarked;
