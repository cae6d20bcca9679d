package com.acme.shop;

import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** One query in 200 is slow, and meanwhile the other requests wait for its connection. */
@RestController
public class Prices {
  private static final Tracer TRACER = Boolean.getBoolean("sdk") ? SdkTracerProvider.builder().build().get("shop") : null;

  private final AtomicInteger requests = new AtomicInteger();
  private final DataSource database;

  Prices(DataSource database) {
    this.database = database;
  }

  @GetMapping("/price")
  String price() throws Exception {
    boolean isRare = requests.incrementAndGet() % 200 == 0;
    Thread.sleep(3);
    if (TRACER == null) return query(isRare);
    Span span = TRACER.spanBuilder("query").startSpan();
    try (Scope scope = span.makeCurrent()) {
      return query(isRare);
    } finally {
      span.end();
      System.out.println("'query' : " + span.getSpanContext().getTraceId() + " " + span.getSpanContext().getSpanId());
    }
  }

  private String query(boolean isRare) throws SQLException {
    try (Connection connection = database.getConnection(); // waits for the pool
        PreparedStatement sum = connection.prepareStatement("select sum(x * rand()) from system_range(1, ?)")) {
      sum.setInt(1, isRare ? 300_000 : 10);
      return String.valueOf(sum.executeQuery().next()); // runs the slow query
    }
  }
}
