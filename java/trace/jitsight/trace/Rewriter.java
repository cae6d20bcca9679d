package jitsight.trace;

import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Puts the hooks into a class. The agent defines this package and ASM in a class loader of their own,
 * and binds the native methods: see src/agent/events/trace/hooks.cpp. It runs while classes are being
 * loaded, so it loads none of the application's, and uses no lambda.
 */
final class Rewriter {
  /** What {@link #idOf} returns, beside 0 and the ids of traced methods. */
  private static final int OPENS_SCOPE = -1;

  private static final int CLOSES_SCOPE = -2;

  private static final class Target {
    int id;
    int locals;
  }

  private final ClassReader reader;
  private final Map<String, Target> targets = new HashMap<>(); // By name and descriptor.

  private Rewriter(byte[] original) {
    reader = new ClassReader(original);
  }

  /** Returns null if the class is to stay as it is. */
  static byte[] rewrite(byte[] original) {
    Rewriter rewriter = new Rewriter(original);
    rewriter.findTargets();
    while (!rewriter.targets.isEmpty()) {
      try {
        return rewriter.write();
      } catch (MethodTooLargeException e) {
        rewriter.leaveOut(e.getMethodName() + e.getDescriptor(), "it would pass the JVM's limit of 64 KiB");
      } catch (TimedMethod.WouldStayInterpreted e) {
        rewriter.leaveOut(e.getMessage(), "it would pass 8,000 bytes, and never be compiled");
      }
    }
    return null;
  }

  private void leaveOut(String method, String reason) {
    refuse(targets.remove(method).id, reason);
  }

  private void findTargets() {
    ClassVisitor finder = new ClassVisitor(Opcodes.ASM9) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        Target target = new Target();
        target.id = idOf(reader.getClassName(), name, descriptor, access);
        if (target.id == 0) return null;
        targets.put(name + descriptor, target);
        return new MethodVisitor(Opcodes.ASM9) {
          @Override
          public void visitMaxs(int stack, int locals) {
            target.locals = locals;
          }
        };
      }
    };
    reader.accept(finder, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
  }

  private byte[] write() {
    boolean hasFrames = reader.readUnsignedShort(6) >= Opcodes.V1_6;
    ClassWriter writer = new ClassWriter(reader, 0);
    ClassVisitor hooker = new ClassVisitor(Opcodes.ASM9, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor next = super.visitMethod(access, name, descriptor, signature, thrown);
        Target target = targets.get(name + descriptor);
        if (target == null) return next;
        if (target.id == OPENS_SCOPE || target.id == CLOSES_SCOPE) return new ScopeMethod(next, target.id == OPENS_SCOPE);
        return new TimedMethod(next, name + descriptor, target.id, target.locals, hasFrames);
      }
    };
    reader.accept(hooker, ClassReader.EXPAND_FRAMES);
    return writer.toByteArray();
  }

  private static native int idOf(String holder, String name, String descriptor, int access);

  private static native void refuse(int id, String reason);
}
