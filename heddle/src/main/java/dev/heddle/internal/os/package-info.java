/** Every system call, and what Heddle reads from the operating system. */
@NullMarked
package dev.heddle.internal.os;

import org.jspecify.annotations.NullMarked;
