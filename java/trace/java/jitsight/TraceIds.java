package java.jitsight;

import java.lang.reflect.Method;

/**
 * Reads OpenTelemetry's current span. It uses reflection, since each class loader may have a copy of
 * the API, the agent's has another package, and the context library can be used without the rest.
 */
final class TraceIds extends ClassValue<Method[]> {
  @Override
  protected Method[] computeValue(Class<?> storage) {
    String root = storage.getName().substring(0, storage.getName().lastIndexOf("context."));
    ClassLoader loader = storage.getClassLoader();
    try {
      Class<?> context = Class.forName(root + "context.Context", false, loader);
      Class<?> span = Class.forName(root + "api.trace.Span", false, loader);
      Class<?> ids = Class.forName(root + "api.trace.SpanContext", false, loader);
      return new Method[] {
        context.getMethod("current"),
        span.getMethod("fromContext", context),
        span.getMethod("getSpanContext"),
        ids.getMethod("isValid"),
        ids.getMethod("getTraceId"),
        ids.getMethod("getSpanId")
      };
    } catch (ReflectiveOperationException | LinkageError | SecurityException noTracing) {
      return new Method[0];
    }
  }

  /** Returns "TRACE-ID/SPAN-ID", or "" outside a span, or null if it cannot be told. */
  String current(Class<?> storage) {
    Method[] api = get(storage);
    if (api.length == 0) return null;
    try {
      Object ids = api[2].invoke(api[1].invoke(null, api[0].invoke(null)));
      return (Boolean) api[3].invoke(ids) ? api[4].invoke(ids) + "/" + api[5].invoke(ids) : "";
    } catch (ReflectiveOperationException | RuntimeException notOurs) {
      return null;
    }
  }
}
