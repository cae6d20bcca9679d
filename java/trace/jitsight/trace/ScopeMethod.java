package jitsight.trace;

import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Has one of OpenTelemetry's two methods that change a thread's context call the hook as it returns. */
final class ScopeMethod extends MethodVisitor {
  private final boolean opensScope;

  ScopeMethod(MethodVisitor next, boolean opensScope) {
    super(Opcodes.ASM9, next);
    this.opensScope = opensScope;
  }

  @Override
  public void visitInsn(int opcode) {
    if (TimedMethod.isReturn(opcode)) {
      super.visitVarInsn(Opcodes.ALOAD, 0);
      super.visitInsn(opensScope ? Opcodes.ICONST_1 : Opcodes.ICONST_0);
      super.visitMethodInsn(Opcodes.INVOKESTATIC, TimedMethod.HOOKS, "contextChanged", "(Ljava/lang/Object;Z)V", false);
    }
    super.visitInsn(opcode);
  }

  @Override
  public void visitMaxs(int stack, int locals) {
    super.visitMaxs(stack + 2, locals);
  }
}
