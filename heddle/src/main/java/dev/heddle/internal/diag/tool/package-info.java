/** The command line, and the part of a process that answers it. */
@NullMarked
package dev.heddle.internal.diag.tool;

import org.jspecify.annotations.NullMarked;
