package dev.heddle.net;

/** The memory that connections may buffer between them: half for input, and half for output. */
record BufferBudget(InputBudget input, OutputBudget output) {
  static final long SMALLEST = 1 << 20;

  /** Servers that set no limit share this one, as they share the heap. */
  static final BufferBudget DEFAULT = new BufferBudget(Runtime.getRuntime().maxMemory() / 3);

  BufferBudget(long total) {
    this(new InputBudget(total / 2, total), new OutputBudget(total / 2));
  }
}
