package jitsight.trace;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Wraps a method's code in {@code long token = Hooks.enter(id); try { ... } finally { Hooks.exit(token, id); }}. */
final class TimedMethod extends MethodVisitor {
  static final String HOOKS = "java/jitsight/Hooks";

  /** HotSpot's HugeMethodLimit. */
  private static final int MOST_COMPILED_BYTES = 8000;

  static final class WouldStayInterpreted extends RuntimeException {
    private static final long serialVersionUID = 1;

    WouldStayInterpreted(String method) {
      super(method);
    }
  }

  private final String method;
  private final int id;
  private final int token; // A local variable after all of the method's own.
  private final boolean hasFrames;
  private final Label body = new Label();
  private int exits;

  TimedMethod(MethodVisitor next, String method, int id, int locals, boolean hasFrames) {
    super(Opcodes.ASM9, next);
    this.method = method;
    this.id = id;
    this.token = locals;
    this.hasFrames = hasFrames;
  }

  static boolean isReturn(int opcode) {
    return opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN;
  }

  @Override
  public void visitCode() {
    super.visitCode();
    super.visitIntInsn(Opcodes.SIPUSH, id);
    super.visitMethodInsn(Opcodes.INVOKESTATIC, HOOKS, "enter", "(I)J", false);
    super.visitVarInsn(Opcodes.LSTORE, token);
    super.visitLabel(body);
  }

  @Override
  public void visitFrame(int type, int localCount, Object[] locals, int stackCount, Object[] stack) {
    List<Object> types = new ArrayList<>(Arrays.asList(locals).subList(0, localCount));
    int slots = 0;
    for (Object local : types) slots += local == Opcodes.LONG || local == Opcodes.DOUBLE ? 2 : 1;
    for (; slots < token; slots++) types.add(Opcodes.TOP);
    types.add(Opcodes.LONG);
    super.visitFrame(type, types.size(), types.toArray(), stackCount, stack);
  }

  @Override
  public void visitInsn(int opcode) {
    if (isReturn(opcode)) callExit();
    super.visitInsn(opcode);
  }

  /** The handler is the last in the table, so the method's own come first. */
  @Override
  public void visitMaxs(int stack, int locals) {
    Label handler = new Label();
    super.visitTryCatchBlock(body, handler, handler, null);
    super.visitLabel(handler);
    if (hasFrames) visitFrame(Opcodes.F_NEW, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"});
    callExit();
    super.visitInsn(Opcodes.ATHROW);

    Label end = new Label();
    super.visitLabel(end);
    int mostAdded = 14 * (exits + 1); // With wide instructions, and a switch's padding.
    if (end.getOffset() > MOST_COMPILED_BYTES && end.getOffset() - mostAdded <= MOST_COMPILED_BYTES) {
      throw new WouldStayInterpreted(method);
    }
    super.visitMaxs(Math.max(stack, 1) + 3, token + 2);
  }

  private void callExit() {
    exits++;
    super.visitVarInsn(Opcodes.LLOAD, token);
    super.visitIntInsn(Opcodes.SIPUSH, id);
    super.visitMethodInsn(Opcodes.INVOKESTATIC, HOOKS, "exit", "(JI)V", false);
  }
}
