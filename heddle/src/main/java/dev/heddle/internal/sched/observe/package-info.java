/** What a scheduler tells the diagnostics: counters, snapshots and events. */
@NullMarked
package dev.heddle.internal.sched.observe;

import org.jspecify.annotations.NullMarked;
