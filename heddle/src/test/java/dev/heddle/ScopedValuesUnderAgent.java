package dev.heddle;

/** The same holds where every virtual thread is a goroutine. */
class ScopedValuesUnderAgent extends ScopedValuesTest {}
