package dev.heddle.internal.agent;

import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeModel;
import java.lang.classfile.attribute.StackMapTableAttribute;

/**
 * How the agent rewrites code. It adds no branch, so a method's own stack map frames stay true;
 * computing new ones would have to load other classes.
 */
final class Rewriting {
  static final ClassFile FORMAT =
      ClassFile.of(
          ClassFile.StackMapsOption.DROP_STACK_MAPS,
          ClassFile.ShortJumpsOption.FAIL_ON_SHORT_JUMPS,
          ClassFile.DeadCodeOption.KEEP_DEAD_CODE);

  private Rewriting() {}

  static void keepFrames(CodeModel original, CodeBuilder rewritten) {
    var frames = original.findAttribute(Attributes.stackMapTable());
    if (frames.isPresent()) {
      rewritten.with(StackMapTableAttribute.of(frames.get().entries()));
    }
  }
}
