/** Looks at threads: dumps, culprits and leaks. */
@NullMarked
package dev.heddle.internal.diag.dump;

import org.jspecify.annotations.NullMarked;
